//! An endless plane, solid on the side away from its normal.

use super::Hit;
use crate::math::Vec3;

pub(crate) struct Plane {
    pub(crate) point: Vec3,
    /// Of unit length.
    pub(crate) normal: Vec3,
}

impl Plane {
    pub(super) fn nearest(&self, point: Vec3) -> Hit {
        let distance = (point - self.point).dot(&self.normal);
        Hit { distance, point: point - self.normal * distance, normal: self.normal }
    }
}
