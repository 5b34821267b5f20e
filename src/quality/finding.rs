//! The result of one quality measure.

/// How large a fault is, and the frame to look at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Finding {
    pub(super) size: f32,
    pub(super) frame: usize,
}

impl Finding {
    /// The first maximum of `values`, which has one for each frame. Negative values count as 0.
    pub(super) fn largest(values: impl IntoIterator<Item = f32>) -> Self {
        let findings = values.into_iter().enumerate().map(|(frame, size)| Self { size, frame });
        findings.fold(Self { size: 0.0, frame: 0 }, Self::worse)
    }

    /// Zeroes a finding that is no larger than `noise`.
    pub(super) fn beyond(self, noise: f32) -> Self {
        if self.size > noise { self } else { Self::largest([]) }
    }

    pub(super) fn worse(self, other: Self) -> Self {
        if other.size > self.size { other } else { self }
    }
}
