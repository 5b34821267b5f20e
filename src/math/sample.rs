//! What the tracks of a clip have in common, for code that treats rotations and translations alike.

use super::{Quat, Vec3, angle_between, slerp};

/// A joint's rotation or translation in one frame. Differences are in radians or metres.
pub(crate) trait Sample: Copy {
    fn distance(&self, other: &Self) -> f32;
    /// A quick test that holds at least wherever two samples are `distance` apart or more.
    fn screen(distance: f32) -> impl Fn(&Self, &Self) -> bool;
    fn interpolate(&self, other: &Self, t: f32) -> Self;
    /// The change from `earlier`, as a vector in the parent's space.
    fn since(self, earlier: Self) -> Vec3;
    /// Applies a change that [`Self::since`] gives.
    fn moved(self, by: Vec3) -> Self;
}

impl Sample for Quat {
    fn distance(&self, other: &Self) -> f32 {
        angle_between(self, other)
    }

    fn screen(distance: f32) -> impl Fn(&Self, &Self) -> bool {
        let cosine = libm::cosf(0.5 * distance.min(std::f32::consts::PI));
        move |a, b| a.coords.dot(&b.coords) <= cosine
    }

    fn interpolate(&self, other: &Self, t: f32) -> Self {
        slerp(self, other, t)
    }

    fn since(self, earlier: Self) -> Vec3 {
        (self * earlier.inverse()).scaled_axis()
    }

    fn moved(self, by: Vec3) -> Self {
        Self::new_normalize((Self::from_scaled_axis(by) * self).into_inner())
    }
}

impl Sample for Vec3 {
    fn distance(&self, other: &Self) -> f32 {
        (self - other).norm()
    }

    fn screen(distance: f32) -> impl Fn(&Self, &Self) -> bool {
        move |a, b| (a - b).norm_squared() >= distance * distance
    }

    fn interpolate(&self, other: &Self, t: f32) -> Self {
        self * (1.0 - t) + other * t
    }

    fn since(self, earlier: Self) -> Vec3 {
        self - earlier
    }

    fn moved(self, by: Vec3) -> Self {
        self + by
    }
}
