//! Lining up paths of switches that are not all equally long.

use foldhash::HashMap;

/// The longest paths of a source, by each switch on them. Paths run from the leaf up.
pub(super) struct FullPaths<'a> {
    by_switch: HashMap<&'a str, (usize, &'a [&'a str])>,
}

impl<'a> FullPaths<'a> {
    pub(super) fn new(paths: impl Iterator<Item = &'a [&'a str]> + Clone) -> Self {
        let longest = paths.clone().map(<[_]>::len).max().unwrap_or(0);
        let mut by_switch = HashMap::default();
        if paths.clone().any(|path| path.len() < longest) {
            for path in paths.filter(|path| path.len() == longest) {
                for (level, &switch) in path.iter().enumerate() {
                    by_switch.insert(switch, (level, path));
                }
            }
        }
        Self { by_switch }
    }

    /// A short path, put at the levels that its top switch has on a full one.
    ///
    /// A cloud may leave out the top level of some nodes (OCI), or give others one more at the
    /// bottom (EC2). Read as they are, such paths would make two switches of one.
    pub(super) fn complete(&self, path: &[&'a str]) -> Vec<&'a str> {
        let found = path.last().and_then(|top| self.by_switch.get(top));
        let Some(&(top_level, full)) =
            found.filter(|(level, full)| path.len() < full.len() && level + 1 >= path.len())
        else {
            return path.to_vec();
        };
        let below = std::iter::repeat_n(path[0], top_level + 1 - path.len());
        below
            .chain(path.iter().chain(&full[top_level + 1..]).copied())
            .collect()
    }
}
