//! Contacts and gait.
