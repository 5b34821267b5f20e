//! Maps between the built-in rigs and altered copies of them.
