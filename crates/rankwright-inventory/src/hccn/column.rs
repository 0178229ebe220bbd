//! What each node has for one variable.

/// A reading for each node. It takes no room for a variable that all nodes inherit.
#[derive(Debug, Clone, Default)]
pub(super) struct Column {
    /// The readings of the nodes before the last change.
    earlier: Vec<u32>,
    /// The reading of every later node.
    rest: u32,
}

impl Column {
    /// Gives a reading to this node and all after it. Nodes have to come in order.
    pub(super) fn set_from(&mut self, node: usize, reading: u32) {
        if reading != self.rest {
            self.earlier.resize(node, self.rest);
            self.rest = reading;
        }
    }

    #[inline]
    pub(super) fn get(&self, node: usize) -> u32 {
        *self.earlier.get(node).unwrap_or(&self.rest)
    }
}
