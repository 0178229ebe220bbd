//! IPv4 addresses at the start of a text.
//!
//! A large inventory is mostly these. Finding where one ends and then giving it to the standard
//! library takes three times the work of reading it in one pass.

use std::net::{IpAddr, Ipv4Addr};

/// Reads a whole text as [`IpAddr`]'s `FromStr` does.
pub(crate) fn or_ipv6(text: &str) -> Option<IpAddr> {
    match leading(text.as_bytes()) {
        Some((address, [])) => Some(address.into()),
        _ => text.parse().ok().map(IpAddr::V6),
    }
}

/// Reads an address as [`Ipv4Addr`]'s `FromStr` does, and returns what follows it.
#[inline]
pub(crate) fn leading(text: &[u8]) -> Option<(Ipv4Addr, &[u8])> {
    // No address is longer than this window, so reading from it needs no checks of bounds.
    let mut padded = [0; 16];
    let window = text.first_chunk().unwrap_or_else(|| {
        padded[..text.len()].copy_from_slice(text);
        &padded
    });
    let digit = |at: usize| char::from(window[at]).to_digit(10);
    let (mut bits, mut at) = (0, 0);
    for place in 0..4 {
        if place > 0 {
            if window[at] != b'.' {
                return None;
            }
            at += 1;
        }
        let mut octet = digit(at)?;
        at += 1;
        if octet > 0
            && let Some(second) = digit(at)
        {
            (octet, at) = (octet * 10 + second, at + 1);
            if let Some(third) = digit(at) {
                (octet, at) = (u8::try_from(octet * 10 + third).ok()?.into(), at + 1);
            }
        }
        bits = bits << 8 | octet;
    }
    Some((Ipv4Addr::from_bits(bits), &text[at..]))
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
