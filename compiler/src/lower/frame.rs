//! Inlined calls and their variables.

use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use rustc_hash::FxBuildHasher;

use super::calls::Callee;
use super::flow::LoopExits;
use super::value::Value;
use super::wide_ints::settled_type;
use super::{Flow, Lowering, Stop};
use crate::source::Scope;
use crate::types::{Name, Type};
use crate::{Options, ir};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameId(pub usize);

/// The state of one variable at one point of the program.
#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    Unbound,
    /// A value, and the condition under which it has been assigned.
    Bound(Rc<Value>, ir::Value),
    /// Paths met with these two types, which is a mistake only if the variable is read.
    Conflict(Rc<[Type; 2]>),
}

pub enum Storage {
    /// The position of the frame's first variable among those of the open frames.
    Open(usize),
    /// The call has returned, but closures may still read its variables.
    Closed(Vec<Slot>),
}

pub struct Frame {
    pub callee: Callee,
    pub options: Rc<Options>,
    pub scope: Scope,
    pub storage: Storage,
    /// Identifies this call among all those inlined into the kernel, and is the same in every retry.
    pub path: u64,
    /// The target of `return`.
    pub exit: usize,
    /// How many protections were in force when the call began.
    pub outer_protections: usize,
    /// The count of ways to raise when the user's code last entered the library.
    pub raises_before: usize,
    /// It is a part of the library to which `np.errstate` does not apply.
    pub ignores_float_errors: bool,
    pub caller: Option<FrameId>,
    pub loops: Vec<LoopExits>,
    /// For a generator, what takes the values that it yields.
    pub consumer: Option<usize>,
}

impl Frame {
    pub fn is_users_generator(&self) -> bool {
        let function = &self.callee.function;
        function.is_generator && !function.is_display && !self.callee.source.is_library
    }
}

pub fn hash_of(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Lowering<'_> {
    pub(super) fn frame(&self) -> &Frame {
        &self.frames[self.frame.0]
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        &mut self.frames[self.frame.0]
    }

    pub(super) fn in_library(&self) -> bool {
        self.frame().callee.source.is_library
    }

    /// Identifies the current place in the current call.
    pub(super) fn path(&self) -> u64 {
        hash_of((self.frame().path, self.span))
    }

    /// Runs code of another open frame, such as the body of the loop that a generator feeds.
    pub(super) fn within<T>(&mut self, frame: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (std::mem::replace(&mut self.frame, frame), self.span, self.values.site);
        let result = run(self);
        (self.frame, self.span, self.values.site) = saved;
        result
    }

    /// Like [`Self::within`], for code that is copied to each place that leads to it. Each copy is a place of its own
    /// for the lists and closures that it makes.
    pub(super) fn copy_within<T>(&mut self, frame: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let original = self.frames[frame.0].path;
        self.frames[frame.0].path = hash_of((original, self.path()));
        let result = self.within(frame, run);
        self.frames[frame.0].path = original;
        result
    }

    /// The current frame and its callers.
    pub(super) fn open_frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(self.frame()), |frame| Some(&self.frames[frame.caller?.0]))
    }

    /// The frame and number of the variable that a name means here, unless it is a global.
    pub(super) fn find_variable(&self, name: &str) -> Option<(FrameId, usize)> {
        let mut id = self.frame;
        loop {
            let callee = &self.frames[id.0].callee;
            if let Some(&local) = callee.function.locals.get(name) {
                return Some((id, local));
            }
            id = callee.parent.filter(|_| !callee.function.globals.iter().any(|global| **global == *name))?;
        }
    }

    /// The position of one of the current frame's variables among all the open ones.
    pub(super) fn position(&self, local: usize) -> usize {
        match self.frame().storage {
            Storage::Open(base) => base + local,
            Storage::Closed(_) => unreachable!("the current frame is open"),
        }
    }

    pub(super) fn bound(&mut self, value: Value) -> Slot {
        Slot::Bound(Rc::new(value), self.values.bool(true))
    }

    pub(super) fn read_variable(&mut self, name: &str, (frame, local): (FrameId, usize)) -> Flow<Value> {
        if let (Some(positions), Storage::Open(base)) = (&mut self.captures_read, &self.frames[frame.0].storage) {
            positions.push(base + local);
        }
        let slot = match &self.frames[frame.0].storage {
            Storage::Open(base) => self.function.variables[base + local].clone(),
            Storage::Closed(slots) => slots[local].clone(),
        };
        let (value, is_bound) = match slot {
            Slot::Bound(value, is_bound) => (Rc::unwrap_or_clone(value), is_bound),
            Slot::Unbound => (Value::none(), self.values.bool(false)),
            Slot::Conflict(types) => return Err(self.conflict(name, &types)),
        };
        if self.values.as_bool(is_bound) != Some(true) {
            let (class, kind) =
                if frame == self.frame { ("UnboundLocalError", "local") } else { ("NameError", "free") };
            let message = format!("cannot access {kind} variable '{name}' where it is not associated with a value");
            self.check(is_bound, class, &message, &[])?;
        }
        Ok(value)
    }

    /// The error for reading a variable that has two types, with the lines that gave it those.
    fn conflict(&self, name: &str, types: &[Type; 2]) -> Stop {
        let line = |ty: &Type| self.sites.user_line(*self.findings.assignments.get(&(name.into(), ty.clone()))?);
        let mut error = self.mismatch(&format!("`{name}`"), types);
        if let (Stop::Error(diagnostic), Some(first), Some(second)) = (&mut error, line(&types[0]), line(&types[1]))
            && first != second
        {
            diagnostic.message += &format!(", from lines {first} and {second}");
        }
        error
    }

    pub(super) fn set_slot(&mut self, name: &str, slot: Slot) -> Flow<()> {
        match self.find_variable(name).map(|(frame, local)| (&self.frames[frame.0].storage, local)) {
            Some((&Storage::Open(base), local)) => {
                self.function.variables[base + local] = slot;
                Ok(())
            }
            _ => Err(self.error(
                "unsupported",
                format!("a kernel cannot assign to `{name}`, which lives outside it"),
                "return the new value, or keep it in an array and store to that",
            )),
        }
    }

    pub(super) fn write_variable(&mut self, name: &Name, mut value: Value) -> Flow<()> {
        if !self.in_library() {
            let declared =
                self.frame().callee.options.iter().flat_map(|options| &options.locals).find(|(local, _)| local == name);
            if let Some((_, ty)) = declared.cloned() {
                let settled = self.settle(&value)?;
                value = self.cast_to_declared(&settled, &ty, &format!("`{name}`"))?;
            }
            // It has no state, which is right only as long as nothing can use it twice.
            if value.is_instance_of("builtins.reversed") && !name.starts_with('.') {
                value = self.call_named("builtins.iter", vec![value])?;
            }
            self.note_variable(name, &value);
            self.note_held(&value);
        }
        let slot = self.bound(value);
        self.set_slot(name, slot)
    }

    /// Keeps a variable's name and type for the reader of the IR and of `inspect_types`.
    pub(super) fn note_variable(&mut self, name: &Name, value: &Value) {
        if name.starts_with('.') {
            return;
        }
        let ty = settled_type(&value.ty);
        self.findings.typed_places.push((self.values.site, Some(name.clone()), ty.clone()));
        self.findings.assignments.insert((name.clone(), ty.clone()), self.values.site);
        let named = if let Type::Scalar(_) = ty { ty.word_count() } else { usize::from(value.is_array()) };
        value.words[..named].iter().for_each(|&word| self.values.suggest_name(word, name));
    }
}
