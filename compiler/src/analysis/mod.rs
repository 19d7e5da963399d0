//! Facts about the IR, which never change it.

pub mod affine;
pub mod cost;
pub mod flows;
pub mod invariance;
pub mod magnitude;
pub mod memory;
pub mod reductions;
pub mod schedule;
pub mod survey;
