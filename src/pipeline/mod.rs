//! Recipe, plan, execution and receipts.
