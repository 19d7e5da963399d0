//! Inlined calls and their variables.

mod cells;
mod places;
mod variables;

use std::rc::Rc;

pub(super) use self::places::{Place, Places, Way};
pub(super) use self::variables::{Slot, Variables};
use super::calls::Callee;
use super::flow::LoopExits;
use super::join::Joining;
use super::value::Value;
use super::wide_ints::settled_type;
use super::{Flow, Lowering};
use crate::Options;
use crate::source::{Scope, Span};
use crate::types::{Name, Type};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameId(usize);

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
    /// Identifies this call among all those inlined into the kernel.
    pub place: Place,
    /// Its place outside any copies of its code.
    pub origin: Place,
    /// The target of `return`.
    pub exit: usize,
    /// How many protections were in force when the call began.
    pub outer_protections: usize,
    /// The count of ways to raise when the user's code last entered the library.
    pub raises_before: usize,
    /// It is a part of the library to which `np.errstate` does not apply.
    pub ignores_float_errors: bool,
    /// Whether numbers that meet in it are converted to one type.
    pub promotes: bool,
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

#[derive(Default)]
pub struct Scopes {
    pub variables: Variables,
    frames: Vec<Frame>,
    current: FrameId,
    span: Span,
    /// For each open variable, whether its frame promotes.
    promoting: Vec<bool>,
}

impl std::ops::Index<FrameId> for Scopes {
    type Output = Frame;

    fn index(&self, frame: FrameId) -> &Frame {
        &self.frames[frame.0]
    }
}

impl Scopes {
    pub fn current(&self) -> FrameId {
        self.current
    }

    /// `None` before the entry point has one.
    pub fn current_frame(&self) -> Option<&Frame> {
        self.frames.get(self.current.0)
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn next(&self) -> FrameId {
        FrameId(self.frames.len())
    }

    /// Adds a frame whose variables start at the end of the open ones.
    pub fn open(&mut self, frame: Frame) -> FrameId {
        self.promoting.truncate(self.variables.len());
        self.variables.resize(self.variables.len() + frame.callee.function.locals.len());
        self.promoting.resize(self.variables.len(), frame.promotes);
        self.frames.push(frame);
        FrameId(self.frames.len() - 1)
    }

    pub fn close(&mut self, frame: FrameId) {
        let frame = &mut self.frames[frame.0];
        let Storage::Open(base) = frame.storage else { unreachable!("a frame is closed once") };
        let end = if frame.callee.keeps_variables { self.variables.len() } else { base };
        frame.storage = Storage::Closed((base..end).map(|position| self.variables[position].clone()).collect());
        self.variables.resize(base);
    }

    pub fn slot(&self, frame: FrameId, local: usize) -> &Slot {
        match &self[frame].storage {
            Storage::Open(base) => &self.variables[base + local],
            Storage::Closed(slots) => &slots[local],
        }
    }

    /// How the values of an open variable meet, given how they do where that is exact.
    pub fn joining(&self, position: usize, exact: Joining) -> Joining {
        if self.promoting[position] { Joining::Promoting } else { exact }
    }

    /// Exchanges the open variables, for those of another IR function.
    pub fn exchange(&mut self, (variables, promoting): (Variables, Vec<bool>)) -> (Variables, Vec<bool>) {
        (std::mem::replace(&mut self.variables, variables), std::mem::replace(&mut self.promoting, promoting))
    }

    pub fn storage(&mut self, frame: FrameId) -> &mut Storage {
        &mut self.frames[frame.0].storage
    }

    pub fn move_to(&mut self, frame: FrameId, place: Place) -> Place {
        std::mem::replace(&mut self.frames[frame.0].place, place)
    }
}

impl Lowering<'_> {
    pub(super) fn frame(&self) -> &Frame {
        &self.scopes[self.scopes.current]
    }

    pub(super) fn frame_mut(&mut self) -> &mut Frame {
        &mut self.scopes.frames[self.scopes.current.0]
    }

    /// Attributes what follows to a span of the current frame.
    pub(super) fn at(&mut self, span: Span) {
        self.scopes.span = span;
        self.values.site = self.sites.site(self.frame().scope, span);
    }

    pub(super) fn in_library(&self) -> bool {
        self.frame().callee.source.is_library
    }

    /// Identifies the current place in the current call.
    pub(super) fn place(&mut self) -> Place {
        let way = self.scopes.current_frame().map_or(Way::Entry, |frame| Way::At(frame.place, self.scopes.span));
        self.persistent.places.of(way)
    }

    /// Runs code of another open frame, such as the body of the loop that a generator feeds.
    pub(super) fn within<T>(&mut self, frame: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let saved = (std::mem::replace(&mut self.scopes.current, frame), self.scopes.span, self.values.site);
        let result = run(self);
        (self.scopes.current, self.scopes.span, self.values.site) = saved;
        result
    }

    /// Like [`Self::within`], for code that is copied to each place that leads to it. Each copy is a place of its own
    /// for the lists and closures that it makes.
    pub(super) fn copy_within<T>(&mut self, frame: FrameId, run: impl FnOnce(&mut Self) -> T) -> T {
        let copy = Way::Copy(self.scopes[frame].place, self.place());
        let original = self.scopes.move_to(frame, self.persistent.places.of(copy));
        let result = self.within(frame, run);
        self.scopes.move_to(frame, original);
        result
    }

    /// The current frame and its callers.
    pub(super) fn open_frames(&self) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(self.frame()), |frame| Some(&self.scopes[frame.caller?]))
    }

    /// The frame and number of the variable that a name means here, unless it is a global.
    pub(super) fn find_variable(&self, name: &str) -> Option<(FrameId, usize)> {
        self.find_variable_from(self.scopes.current(), name)
    }

    pub(super) fn find_variable_from(&self, mut id: FrameId, name: &str) -> Option<(FrameId, usize)> {
        loop {
            let callee = &self.scopes[id].callee;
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
        let (value, is_bound) = match self.scopes.slot(frame, local).clone() {
            Slot::Bound(value, is_bound) => (Rc::unwrap_or_clone(value), is_bound),
            Slot::Cell(cell) => return self.read_cell(&cell, name, frame),
            Slot::Unbound => (Value::none(), self.values.bool(false)),
            Slot::Conflict(types) => return Err(self.mismatch(&format!("`{name}`"), &types)),
        };
        if self.values.as_bool(is_bound) != Some(true) {
            self.require_bound(is_bound, name, frame)?;
        }
        Ok(value)
    }

    fn require_bound(&mut self, is_bound: crate::ir::Value, name: &str, frame: FrameId) -> Flow<()> {
        let (class, kind) =
            if frame == self.scopes.current() { ("UnboundLocalError", "local") } else { ("NameError", "free") };
        let message = format!("cannot access {kind} variable '{name}' where it is not associated with a value");
        self.check(is_bound, class, &message, &[])
    }

    pub(super) fn set_slot(&mut self, name: &str, slot: Slot) -> Flow<()> {
        if let Some((frame, local)) = self.find_variable(name) {
            match (self.scopes.slot(frame, local).clone(), &self.scopes[frame].storage) {
                (Slot::Cell(cell), _) => return self.write_cell(&cell, &slot),
                (_, &Storage::Open(base)) => {
                    self.scopes.variables[base + local] = slot;
                    return Ok(());
                }
                (_, Storage::Closed(_)) => self.require_cell(frame, local),
            }
        }
        let message = format!("a kernel cannot assign to `{name}`, which lives outside it");
        Err(self.error("unsupported", message, "return the new value, or keep it in an array and store to that"))
    }

    pub(super) fn write_variable(&mut self, name: &Name, mut value: Value) -> Flow<()> {
        if !self.in_library() {
            let declared =
                self.frame().callee.options.iter().flat_map(|options| &options.locals).find(|(local, _)| local == name);
            if let Some((_, ty)) = declared.cloned() {
                let settled = self.settle(&value)?;
                value = self.cast_to_declared(&settled, &ty, &format!("`{name}`"))?;
            }
            if !name.starts_with('.') {
                value = self.kept(value)?;
                self.note_variable(name, &value);
                self.note_held(&value);
            }
        }
        let slot = self.bound(value);
        self.set_slot(name, slot)
    }

    /// Keeps a variable's name and type for the reader of the IR and of `inspect_types`.
    pub(super) fn note_variable(&mut self, name: &Name, value: &Value) {
        let ty = settled_type(&value.ty);
        self.findings.typed_places.push((self.values.site, Some(name.clone()), ty.clone()));
        let named = if let Type::Scalar(_) = ty { ty.word_count() } else { usize::from(value.is_array()) };
        value.words[..named].iter().for_each(|&word| self.values.suggest_name(word, name));
    }
}
