//! Facts about the IR, which never change it.

pub mod affine;
pub mod cost;
pub mod effects;
pub mod invariance;
pub mod magnitude;
pub mod reductions;
pub mod schedule;
