//! What code does to memory. Every pass that moves, drops or regroups a load or a store asks here.
//!
//! [`Writes`] says which buffers may change. A [`Nest`] gives each [`Access`] in a loop its affine form and its
//! footprint. From those, [`lanes`] and [`threads`] build the conditions under which iterations do not depend on each
//! other, for a vector's worth and for all of them.

pub mod lanes;
mod nest;
pub mod places;
pub mod threads;
pub mod touches;

pub use nest::Nest;

use crate::abi::{FIELD_BASE, Import, RECORD_SIZE_LIMIT};
use crate::ir::{Function, Instruction, Kind, Origin, Value, Values, walk};
use crate::source::{Site, Sites};
use crate::{Effect, Provider, library};

/// A load or a store.
#[derive(Clone, Copy)]
pub struct Access {
    pub buffer: Value,
    pub offset: Value,
    pub size: usize,
    pub is_store: bool,
    pub site: Site,
}

impl Access {
    pub fn of(values: &Values, instruction: &Instruction) -> Option<Self> {
        let (arguments, site) = (&instruction.arguments, instruction.site);
        let (data, is_store) = match instruction.kind {
            Kind::Load { .. } => (instruction.results[0], false),
            Kind::Store => (arguments[2], true),
            _ => return None,
        };
        Some(Self { buffer: arguments[0], offset: arguments[1], size: values.ty(data).size(), is_store, site })
    }

    /// In the order of the text.
    pub fn all_in(values: &Values, code: &[Instruction]) -> Vec<Self> {
        let mut accesses = Vec::new();
        walk(code, &mut |instruction| accesses.extend(Self::of(values, instruction)));
        accesses
    }

    /// Whether the two surely have no byte in common, as far as their buffers and constant offsets show.
    pub fn is_apart_from(&self, values: &Values, other: &Self) -> bool {
        let [(base, start), (other_base, other_start)] = [self.offset, other.offset].map(|offset| {
            let (base, constant) = values.split_constant(offset);
            values.bits(offset).map_or((Some(base), constant), |bits| (None, bits as i64))
        });
        let distance = other_start.wrapping_sub(start);
        !values.may_alias(self.buffer, other.buffer)
            || field_offset(values, self.offset).is_some() != field_offset(values, other.offset).is_some()
            || (base == other_base && (distance >= self.size as i64 || distance <= -(other.size as i64)))
    }
}

/// The offset within a record, if an access at this offset is to one.
pub fn field_offset(values: &Values, offset: Value) -> Option<usize> {
    let within = values.bits(offset)?.checked_sub(FIELD_BASE)?;
    (within < RECORD_SIZE_LIMIT as u64).then_some(within as usize)
}

fn quoted(sites: &Sites, site: Site) -> String {
    sites.user_text(site).map_or("an element".into(), |text| format!("`{text}`"))
}

pub const DRAWS: &str = "it draws random numbers, which must come in order";

/// A store to what the library keeps, such as the length of a list, in the user's terms. It is to no element of theirs.
fn change_of_state(sites: &Sites, store: Site) -> Option<String> {
    let is_subscript = sites.library_entry(store).is_some_and(|function| function.ends_with("item__"));
    if library::steps_random_generators(&sites.library_location(store)?.filename) {
        Some(DRAWS.into())
    } else if sites.is_within_container(store) && !is_subscript {
        let what = sites.user_text(store).map_or("it".into(), |text| format!("`{text}`"));
        Some(format!("{what} changes a list, dict or set, which must happen in order"))
    } else {
        None
    }
}

/// A dependence, in the user's terms.
fn dependence(sites: &Sites, first: Site, second: Site) -> String {
    let [first, second] = [first, second].map(|site| quoted(sites, site));
    format!("{first} in one iteration may be the same element as {second} in another")
}

/// Whether what a loop loads may end it. Another thread can then stop it through an array of the caller's, so it must
/// read those anew in each iteration.
pub fn may_wait(construct: &Instruction) -> bool {
    construct.as_loop().is_some_and(|inner| inner.counter.is_none())
        || !construct.exits().is_empty()
        || construct.any(&mut |inner| matches!(inner.kind, Kind::Raise(_)))
}

pub fn is_shared(values: &Values, buffer: Value) -> bool {
    values.origin(buffer) != Origin::Allocated && values.bits(buffer).is_none()
}

#[derive(Default)]
pub struct Writes {
    /// The buffers that it stores to.
    pub buffers: Vec<Value>,
    /// It calls something that may write anywhere.
    pub is_unknown: bool,
}

impl Writes {
    pub fn of(code: &[Instruction], functions: &[Function]) -> Self {
        let mut writes = Self::default();
        walk(code, &mut |instruction| match instruction.kind {
            Kind::Store | Kind::Runtime(Import::Resize) if !writes.buffers.contains(&instruction.arguments[0]) => {
                writes.buffers.push(instruction.arguments[0]);
            }
            Kind::Runtime(Import::Math) => writes.buffers.push(instruction.arguments[1]),
            // Python may run any code, and so may a routine that polls.
            Kind::Routine(_, id) => {
                writes.is_unknown |= id.effect != Effect::Nothing || id.provider == Provider::Python
            }
            Kind::Runtime(Import::Parallel) => writes.is_unknown = true,
            Kind::Call(callee) => writes.is_unknown |= !functions[callee.0].pure,
            _ => {}
        });
        writes
    }

    pub fn may_change(&self, values: &Values, buffer: Value) -> bool {
        self.is_unknown || self.buffers.iter().any(|&written| values.may_alias(written, buffer))
    }
}
