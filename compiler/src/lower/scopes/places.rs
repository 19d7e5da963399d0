//! Names for places in the inlined program, which stay the same however often it is lowered.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::lower::calls::{Call, InstanceKey};
use crate::source::Span;
use crate::types::{Name, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place(pub u32);

/// How a place is reached.
#[derive(PartialEq, Eq, Hash)]
pub enum Way {
    Entry,
    /// A container of the embedder's, by its number for the type of the items.
    Given(u32),
    /// A cell that lasts through a call of the kernel, by the type and the words of its key.
    Lasting(crate::types::Type, Vec<Option<u64>>),
    /// A live attribute of a class.
    Field(ObjectId, Name),
    Instance(InstanceKey),
    At(Place, Span),
    /// A variable of a call.
    Cell(Place, usize),
    Call(Place, Span, Rc<Call>),
    /// The copy of the first place's code that the second leads to.
    Copy(Place, Place),
    /// One of an unrolled loop's iterations, or of a statement's handlers.
    Numbered(Place, usize),
}

#[derive(Default)]
pub struct Places(FxHashMap<Way, Place>);

impl Places {
    pub fn of(&mut self, way: Way) -> Place {
        let next = Place(self.0.len() as u32);
        *self.0.entry(way).or_insert(next)
    }
}
