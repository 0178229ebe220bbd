//! IP addresses, alone and in lists.
//!
//! A large inventory is mostly IPv4 ones. Finding where one ends and then giving it to the standard
//! library takes three times the work of reading it in one pass.

use std::net::{IpAddr, Ipv4Addr};

/// Reads a whole text as [`IpAddr`]'s `FromStr` does.
pub(crate) fn parse(text: &str) -> Option<IpAddr> {
    let ipv4 = head(text.as_bytes()).and_then(|(head, rest)| Some((head, octet(rest)?)));
    match ipv4 {
        Some((head, (last, []))) => Some(Ipv4Addr::from_bits(head | last).into()),
        _ => text.parse().ok().map(IpAddr::V6),
    }
}

/// Adds to `addresses` those of a list with commas. Fails at any other text, and past `most` of them.
pub(crate) fn read_ipv4_list(list: &str, most: usize, addresses: &mut Vec<Ipv4Addr>) -> Option<()> {
    let mut entry = list.as_bytes();
    let (mut bits, mut rest) = head(entry)?;
    for _ in 0..most {
        let written_head = &entry[..entry.len() - rest.len()];
        let (last, after) = octet(rest)?;
        addresses.push(Ipv4Addr::from_bits(bits | last));
        if after.is_empty() {
            return Some(());
        }
        entry = after.strip_prefix(b",")?;
        // Neighbours mostly differ in their last number alone.
        match entry.strip_prefix(written_head) {
            Some(after) => rest = after,
            None => (bits, rest) = head(entry)?,
        }
    }
    None
}

/// Reads the first three numbers and their dots, as the bits of an address that ends in 0.
#[inline]
fn head(mut text: &[u8]) -> Option<(u32, &[u8])> {
    let mut bits = 0;
    for _ in 0..3 {
        let (number, rest) = octet(text)?;
        (bits, text) = ((bits | number) << 8, rest.strip_prefix(b".")?);
    }
    Some((bits, text))
}

/// Reads a number of 0 to 255. What follows a leading zero is left over.
#[inline]
fn octet(text: &[u8]) -> Option<(u32, &[u8])> {
    let value = |digit: &u8| u32::from(digit - b'0');
    let (number, rest) = match text {
        [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', rest @ ..] => {
            (value(a) * 100 + value(b) * 10 + value(c), rest)
        }
        [a @ b'1'..=b'9', b @ b'0'..=b'9', rest @ ..] => (value(a) * 10 + value(b), rest),
        [a @ b'0'..=b'9', rest @ ..] => (value(a), rest),
        _ => return None,
    };
    (number <= 255).then_some((number, rest))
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
            assert_eq!(parse(&text), text.parse().ok(), "{text}");

            for list in [
                format!("10.2.30.4,{text}"),
                format!("{text},{text},9.2.30.1"),
            ] {
                let mut found = Vec::new();
                let found = read_ipv4_list(&list, 3, &mut found).map(|()| found);
                let expected = list.split(',').map(|entry| entry.parse().ok()).collect();
                assert_eq!(found, expected, "{list}");
            }
        }
    }
}
