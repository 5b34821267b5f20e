//! What a code is, and how much attention it needs.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Code;

/// From the least pressing to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Severity {
    /// A routine guess or repair, which needs no action.
    Info,
    /// The recipe set a sound clip aside.
    Filtered,
    /// Something is wrong with a result that was kept.
    Warning,
    /// A guess that may be wrong.
    Doubt,
    /// An input was refused, or the command stopped.
    Error,
}

impl Severity {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Filtered => "filtered",
            Self::Warning => "warning",
            Self::Doubt => "doubt",
            Self::Error => "error",
        }
    }

    pub(crate) fn needs_action(self) -> bool {
        self >= Self::Warning
    }
}

/// What is at fault. Python has an exception class for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Input,
    Recipe,
    Dataset,
    Output,
    Other,
}

/// One row of the table of codes.
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) class: Class,
    pub(crate) meaning: &'static str,
    pub(crate) advice: &'static str,
}

/// Makes [`Code`] from rows of a variant, a name, a severity, a meaning and advice, sorted by name.
macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $(($class:ident))?
       $meaning:literal $advice:literal;)*) => {
        /// A kind of note, finding or error.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) fn entry(self) -> &'static super::code::Entry {
                use super::code::{Class, Entry, Severity};
                const ENTRIES: &[Entry] = &[$(Entry {
                    name: $name,
                    severity: Severity::$severity,
                    class: [$(Class::$class,)? Class::Input][0],
                    meaning: $meaning,
                    advice: $advice,
                }),*];
                &ENTRIES[self as usize]
            }
        }
    };
}
pub(super) use codes;

impl Code {
    pub(crate) fn name(self) -> &'static str {
        self.entry().name
    }

    pub(crate) fn severity(self) -> Severity {
        self.entry().severity
    }

    /// `None` for a name that only another release gives.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.binary_search_by(|code| code.name().cmp(name)).ok().map(|index| Self::ALL[index])
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name)
            .ok_or_else(|| serde::de::Error::custom(format!("`{name}` is not a code")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_found_by_its_name() {
        assert!(Code::ALL.iter().all(|&code| Code::named(code.name()) == Some(code)));
        assert_eq!(Code::named("bvh.no_such_code"), None);
    }
}
