//! Facts about the IR, which never change it.

pub mod cost;
pub mod invariance;
pub mod schedule;
