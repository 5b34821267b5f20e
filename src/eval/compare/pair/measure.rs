//! The names of the curves.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::base::did_you_mean;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Measure {
    PositionRmse,
    RelativePositionRmse,
    RotationError,
    VelocityRmse,
    Stretch,
    Compression,
    DihedralError,
    Penetration,
    EnergyBalance,
    EnergyError,
}

impl Measure {
    pub(crate) const ALL: [Self; 10] = [
        Self::PositionRmse,
        Self::RelativePositionRmse,
        Self::RotationError,
        Self::VelocityRmse,
        Self::Stretch,
        Self::Compression,
        Self::DihedralError,
        Self::Penetration,
        Self::EnergyBalance,
        Self::EnergyError,
    ];

    /// Its key in results and in gates.
    pub(crate) fn name(self) -> &'static str {
        self.words()[0]
    }

    pub(crate) fn label(self) -> &'static str {
        self.words()[1]
    }

    /// Empty for a ratio.
    pub(crate) fn unit(self) -> &'static str {
        self.words()[2]
    }

    fn words(self) -> [&'static str; 3] {
        match self {
            Self::PositionRmse => ["position_rmse_m", "Position RMSE", "m"],
            Self::RelativePositionRmse => ["position_rmse_relative", "Relative position RMSE", ""],
            Self::RotationError => ["rotation_error_deg", "Rotation error", "°"],
            Self::VelocityRmse => ["velocity_rmse_m_per_s", "Velocity RMSE", "m/s"],
            Self::Stretch => ["stretch", "Stretch", ""],
            Self::Compression => ["compression", "Compression", ""],
            Self::DihedralError => ["dihedral_error_deg", "Dihedral error", "°"],
            Self::Penetration => ["penetration_m", "Penetration", "m"],
            Self::EnergyBalance => ["energy_balance_j", "Energy balance", "J"],
            Self::EnergyError => ["energy_error_j", "Energy error", "J"],
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Measure {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL.into_iter().find(|measure| measure.name() == text).ok_or_else(|| {
            format!("{text:?} is not a measure{}", did_you_mean(text, Self::ALL.map(Self::name)))
        })
    }
}

impl Serialize for Measure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
