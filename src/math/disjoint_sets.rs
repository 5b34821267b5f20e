//! Union-find.

/// A partition of `0..n`. The root of a set is its smallest member.
pub(crate) struct DisjointSets(Vec<usize>);

impl DisjointSets {
    pub(crate) fn new(members: usize) -> Self {
        Self((0..members).collect())
    }

    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub(crate) fn join(&mut self, one: usize, other: usize) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other)] = one.min(other);
    }

    pub(crate) fn roots(&mut self) -> Vec<usize> {
        (0..self.0.len()).map(|member| self.root(member)).collect()
    }

    /// Each set, in order.
    pub(crate) fn members(&mut self) -> Vec<Vec<usize>> {
        let mut sets = vec![Vec::new(); self.0.len()];
        self.roots().into_iter().enumerate().for_each(|(member, root)| sets[root].push(member));
        sets.retain(|set| !set.is_empty());
        sets
    }
}
