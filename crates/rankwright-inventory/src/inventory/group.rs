use std::fmt;

use rankwright_diagnostic::Span;

use super::{ALL, GroupData, Host, HostLine, Inventory, Variable};

/// One group of an [`Inventory`].
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub(super) inventory: &'a Inventory,
    pub(super) index: usize,
}

impl<'a> Group<'a> {
    /// The name.
    pub fn name(self) -> &'a str {
        self.inventory
            .groups
            .get_index(self.index)
            .map_or("", |(name, _)| name)
    }

    /// Its first header. `all` and `ungrouped` need none.
    pub fn span(self) -> Option<Span> {
        self.data().span
    }

    /// The hosts that the group's own sections list, in that order.
    pub fn direct_hosts(self) -> impl ExactSizeIterator<Item = Host<'a>> {
        self.data()
            .hosts
            .iter()
            .map(move |&host| self.inventory.host_at(host as usize))
    }

    /// The hosts of the group and of every group below it, each once.
    pub fn hosts(self) -> impl Iterator<Item = Host<'a>> {
        let inventory = self.inventory;
        let mut seen = vec![false; inventory.hosts.len()];
        // Ansible orders the hosts of `all` by group, but the order of the file is of more use.
        let whole_file = inventory
            .hosts()
            .take(if self.index == ALL { usize::MAX } else { 0 });
        let by_group = self
            .descendants()
            .into_iter()
            .flat_map(|group| inventory.group_at(group).direct_hosts());
        whole_file
            .chain(by_group)
            .filter(move |host| !std::mem::replace(&mut seen[host.index], true))
    }

    /// The groups directly below this one.
    pub fn children(self) -> impl ExactSizeIterator<Item = Group<'a>> {
        self.data()
            .children
            .keys()
            .map(move |&child| self.inventory.group_at(child))
    }

    /// The variable as the group's own `:vars` sections set it.
    pub fn variable(self, name: &str) -> Option<Variable<'a>> {
        self.data()
            .variables
            .get(name)
            .map(|&index| self.inventory.variable_at(index))
    }

    /// Every variable that the group's own `:vars` sections set.
    pub fn variables(self) -> impl ExactSizeIterator<Item = Variable<'a>> {
        self.data()
            .variables
            .values()
            .map(move |&index| self.inventory.variable_at(index))
    }

    /// A function that finds the line which makes a host a member of the group.
    pub(crate) fn line_finder(self) -> impl Fn(Host<'a>) -> Option<&'a HostLine> {
        let mut is_below = vec![false; self.inventory.groups.len()];
        self.descendants()
            .into_iter()
            .for_each(|group| is_below[group] = true);
        move |host| host.lines().filter(|line| is_below[line.group]).last()
    }

    /// Whether the group's own sections have a line, even one that gave no host.
    pub(crate) fn has_host_lines(self) -> bool {
        self.inventory
            .host_lines
            .iter()
            .any(|line| line.group == self.index)
    }

    /// The group and every group below it.
    pub(super) fn descendants(self) -> Vec<usize> {
        self.inventory
            .reachable([self.index], |group| group.children.keys().copied())
    }

    fn data(self) -> &'a GroupData {
        &self.inventory.groups[self.index]
    }
}

impl fmt::Debug for Group<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.name()).finish()
    }
}
