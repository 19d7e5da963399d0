//! The variables of all the open frames. Each branch copies them and each meeting compares them, so copies share the
//! chunks that neither has written to.

use std::rc::Rc;

use crate::ir;
use crate::lower::unions::Narrowings;
use crate::lower::value::Value;
use crate::types::Type;

const CHUNK: usize = 16;

/// The state of one variable at one point of the program.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Slot {
    #[default]
    Unbound,
    /// A value, and the condition under which it has been assigned.
    Bound(Rc<Value>, ir::Value),
    /// The value is in memory, where other IR functions can see it too.
    Cell(Rc<Value>),
    /// Paths met with two types that no union holds, which is a mistake only if the variable is read.
    Conflict(Rc<[Type; 2]>),
}

#[derive(Clone, Default)]
pub struct Variables {
    chunks: Vec<Rc<[Slot; CHUNK]>>,
    len: usize,
    pub narrowings: Narrowings,
}

impl std::ops::Index<usize> for Variables {
    type Output = Slot;

    fn index(&self, position: usize) -> &Slot {
        &self.chunks[position / CHUNK][position % CHUNK]
    }
}

impl std::ops::IndexMut<usize> for Variables {
    fn index_mut(&mut self, position: usize) -> &mut Slot {
        &mut Rc::make_mut(&mut self.chunks[position / CHUNK])[position % CHUNK]
    }
}

impl Variables {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &Slot> {
        self.chunks.iter().flat_map(|chunk| chunk.iter()).take(self.len)
    }

    /// Drops the last ones, or adds unbound ones.
    pub fn resize(&mut self, len: usize) {
        self.chunks.resize_with(len.div_ceil(CHUNK), Rc::default);
        for position in self.len..len {
            if self[position] != Slot::Unbound {
                self[position] = Slot::Unbound;
            }
        }
        self.len = len;
    }

    /// The positions below `count` at which any of some later copies may differ from this one.
    pub fn written_in(&self, copies: &[&Self], count: usize) -> Vec<usize> {
        let is_written =
            |&chunk: &usize| copies.iter().any(|copy| !Rc::ptr_eq(&copy.chunks[chunk], &self.chunks[chunk]));
        let chunks = (0..count.div_ceil(CHUNK)).filter(is_written);
        chunks.flat_map(|chunk| chunk * CHUNK..count.min((chunk + 1) * CHUNK)).collect()
    }
}
