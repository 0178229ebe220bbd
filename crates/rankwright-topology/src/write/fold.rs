//! Hosts as a Slurm expression.

use std::net::IpAddr;

use crate::Host;

/// Slurm refuses to expand a longer range.
const MAX_RANGE: usize = 65_536;
/// The most digits that always fit a range's bound. Any before them count as part of the prefix.
const MAX_DIGITS: usize = 19;

/// Writes hosts as a Slurm expression that expands to the same hosts in the same order.
///
/// ```
/// use rankwright_topology::{Host, fold};
///
/// let hosts = ["n3", "n1", "n2", "login"].map(|name| name.parse::<Host>().unwrap());
/// assert_eq!(fold(&hosts), "n[3,1-2],login");
/// ```
pub fn fold(hosts: &[Host]) -> String {
    let names: Vec<Name<'_>> = hosts.iter().map(Name::new).collect();
    let mut text = String::new();
    for family in
        names.chunk_by(|a, b| a.number.is_some() && b.number.is_some() && a.prefix == b.prefix)
    {
        if !text.is_empty() {
            text.push(',');
        }
        text.push_str(family[0].prefix);
        // A bare number after a host would be read as its slots.
        if let [only] = family
            && only.prefix.contains(|c: char| !c.is_ascii_digit())
        {
            text.push_str(only.digits);
        } else {
            push_ranges(&mut text, family);
        }
    }
    text
}

fn push_ranges(text: &mut String, mut names: &[Name<'_>]) {
    text.push('[');
    while let Some(first) = names.first() {
        let followers = names
            .windows(2)
            .take_while(|pair| pair[1].follows(&pair[0], first.digits.len()));
        let last = followers.take(MAX_RANGE - 1).count();
        text.push_str(first.digits);
        if last > 0 {
            text.push('-');
            text.push_str(names[last].digits);
        }
        names = &names[last + 1..];
        text.push(if names.is_empty() { ']' } else { ',' });
    }
}

/// A host split before its trailing digits.
struct Name<'a> {
    prefix: &'a str,
    digits: &'a str,
    /// None where the host cannot be part of a range.
    number: Option<u64>,
}

impl<'a> Name<'a> {
    fn new(host: &'a Host) -> Self {
        let text = host.as_str();
        let digits_start = text.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let (prefix, digits) =
            text.split_at(digits_start.max(text.len().saturating_sub(MAX_DIGITS)));
        let is_decimal = !matches!(host.address(), Some(IpAddr::V6(_)));
        Self {
            prefix,
            digits,
            number: digits.parse().ok().filter(|_| is_decimal),
        }
    }

    /// Whether a range whose numbers are padded to `width` goes on from `previous` to this name.
    fn follows(&self, previous: &Self, width: usize) -> bool {
        let is_padded_alike = self.digits.len() == width
            || (self.digits.len() > width && !self.digits.starts_with('0'));
        is_padded_alike && previous.number.and_then(|number| number.checked_add(1)) == self.number
    }
}
