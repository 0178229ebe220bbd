//! IPv4 addresses at the start of a text.
//!
//! A large inventory is mostly these. Finding where one ends and then giving it to the standard
//! library takes three times the work of reading it in one pass.

use std::net::Ipv4Addr;

/// Reads an address as [`Ipv4Addr`]'s `FromStr` does, and returns what follows it.
pub(crate) fn leading(text: &[u8]) -> Option<(Ipv4Addr, &[u8])> {
    let (first, rest) = octet(text)?;
    let (second, rest) = octet(rest.strip_prefix(b".")?)?;
    let (third, rest) = octet(rest.strip_prefix(b".")?)?;
    let (fourth, rest) = octet(rest.strip_prefix(b".")?)?;
    Some((Ipv4Addr::new(first, second, third, fourth), rest))
}

#[inline]
fn octet(text: &[u8]) -> Option<(u8, &[u8])> {
    let value = |digit: &u8| u32::from(digit - b'0');
    let (number, rest) = match text {
        [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
            (value(a) * 100 + value(b) * 10 + value(c), rest)
        }
        [a @ b'1'..=b'9', b @ b'0'..=b'9', rest @ ..] => (value(a) * 10 + value(b), rest),
        [a @ b'0'..=b'9', rest @ ..] => (value(a), rest),
        _ => return None,
    };
    Some((number.try_into().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_standard_library() {
        let octets = [
            "", "0", "00", "01", "9", "10", "100", "255", "256", "1000", "+1", "x", "1.1",
        ];
        for (first, last) in octets
            .iter()
            .flat_map(|first| octets.map(|last| (first, last)))
        {
            let text = format!("{first}.2.30.{last}");
            let whole = leading(text.as_bytes()).filter(|(_, rest)| rest.is_empty());
            assert_eq!(
                whole.map(|(address, _)| address),
                text.parse().ok(),
                "{text}"
            );
        }
    }
}
