//! Instances of the user's classes. [`crate::types::IDENTITY`] describes their words.
//!
//! An attribute starts out as words of the value, and the kernel is lowered again with it live if it turns out to be
//! assigned, to lead back to its own class, or to be one that Python may change while the kernel would notice.

mod attributes;
mod construction;
mod inheritance;
mod order;
mod passing;
mod records;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::construction::Construction;
pub(super) use self::inheritance::SUPER;
use super::Lowering;
use super::value::parts;
use crate::syntax::{Stmt, StmtKind};
use crate::types::{HostClass, Name, ObjectId, Type};
use crate::{Diagnostic, ir};

/// What earlier rounds have found out about one class.
#[derive(Default)]
struct ClassLessons {
    /// In the order in which they lie in a record.
    live: Vec<Name>,
    is_all_live: bool,
    /// Whether each live attribute records when it was first assigned.
    records_order: bool,
    /// The attributes that some instance has, and that the embedder has not passed.
    withheld: FxHashSet<Name>,
}

/// What outlives a round.
#[derive(Default)]
pub struct InstanceLessons {
    classes: FxHashMap<ObjectId, ClassLessons>,
    /// The names of the classes whose global instances must be passed, and not compiled in.
    taken_apart: FxHashSet<Name>,
    /// The kernel may store in what outlives its call.
    outlives: bool,
    is_stale: bool,
}

impl InstanceLessons {
    /// Whether the round that just ended has changed the types of instances.
    pub fn finish_round(&mut self) -> bool {
        std::mem::take(&mut self.is_stale)
    }

    pub fn outlives(&self) -> bool {
        self.outlives
    }

    fn live(&self, class: &HostClass) -> &[Name] {
        self.classes.get(&class.id).map_or(&[], |lessons| &lessons.live)
    }

    fn is_all_live(&self, class: &HostClass) -> bool {
        self.classes.get(&class.id).is_some_and(|lessons| lessons.is_all_live)
    }

    fn has_record(&self, class: &HostClass) -> bool {
        self.is_all_live(class) || !self.live(class).is_empty()
    }

    fn is_live(&self, class: &HostClass, name: &str) -> bool {
        self.live(class).iter().any(|live| **live == *name)
    }

    fn make_live(&mut self, class: &HostClass, name: &str) {
        if !self.is_live(class, name) {
            self.classes.entry(class.id).or_default().live.push(name.into());
            self.is_stale = true;
        }
    }

    fn make_all_live(&mut self, class: &HostClass) {
        self.is_stale |= !std::mem::replace(&mut self.classes.entry(class.id).or_default().is_all_live, true);
    }

    /// Returns whether that is news.
    fn take_apart(&mut self, class: &Name) -> bool {
        let is_new = self.taken_apart.insert(class.clone());
        self.is_stale |= is_new;
        is_new
    }
}

/// Which of the values that are read at a point may be what a loop waits for another thread to change.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Awaited {
    #[default]
    Nothing,
    Flags,
    Anything,
}

/// What one round knows.
#[derive(Default)]
pub struct Instances {
    /// Those whose `__init__` is being lowered, outermost first.
    under_construction: Vec<Construction>,
    awaited: Awaited,
    /// Each attribute that a loop may wait for, and whether it is a flag.
    awaited_attributes: Vec<(Arc<HostClass>, Name, bool)>,
    /// The classes of the instances that come from the embedder, and of those that are made.
    passed: FxHashMap<ObjectId, Arc<HostClass>>,
    made: FxHashMap<ObjectId, Arc<HostClass>>,
    orders: FxHashMap<ObjectId, order::Order>,
    /// The names of the classes whose global instances have been compiled in.
    compiled_in: FxHashSet<Name>,
    /// The refusal of the first withheld attribute that was read. No union's member may keep that to itself.
    withheld: Option<Box<Diagnostic>>,
    /// The outermost containers and instances among the parameters, and their words.
    objects: Vec<Type>,
    object_words: Vec<ir::Value>,
    /// Whether something has been stored in a container or a record, and whether that may have been the caller's.
    has_stored: bool,
    changes_objects: bool,
}

fn leaves_by(block: &[Stmt], is_exit: &impl Fn(&StmtKind) -> bool) -> bool {
    block.iter().any(|statement| match &statement.kind {
        StmtKind::If { then, otherwise, .. } => leaves_by(then, is_exit) || leaves_by(otherwise, is_exit),
        kind => is_exit(kind),
    })
}

impl Lowering<'_> {
    /// Runs code in which so much may be awaited. A test stays one, whatever it calls.
    pub(super) fn awaiting<T>(&mut self, awaited: Awaited, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.instances.awaited;
        if outer != Awaited::Anything && !self.in_library() {
            self.instances.awaited = awaited;
        }
        let result = run(self);
        self.instances.awaited = outer;
        result
    }

    /// What the test of an `if` with these arms may be waiting for.
    pub(super) fn awaited_by_test(&self, arms: [&[Stmt]; 2]) -> Awaited {
        let is_in_loop = !self.frame().loops.is_empty();
        let any = |is_exit: fn(&StmtKind) -> bool| arms.iter().any(|arm| leaves_by(arm, &is_exit));
        if is_in_loop && any(|kind| matches!(kind, StmtKind::Break | StmtKind::Return(_))) {
            Awaited::Anything
        } else if !self.control.loops().is_empty() && any(|kind| matches!(kind, StmtKind::Raise { .. })) {
            Awaited::Flags
        } else {
            self.instances.awaited
        }
    }

    /// Whether a loop may be waiting for a value of this type that is read here, and if so whether it is a flag.
    fn awaits(&self, ty: &Type) -> Option<bool> {
        let is_flag = ty.members().iter().all(|member| match member {
            Type::Scalar(scalar) => scalar.kind() == crate::types::Kind::Bool,
            other => *other == Type::NONE,
        });
        let is_simple = |it: &Type| match it {
            Type::Object(object) => !it.has_state() && object.instance_class().is_none(),
            _ => matches!(it, Type::Scalar(_) | Type::Constant(crate::types::Constant::Str(_))),
        };
        let needed = if is_flag { Awaited::Flags } else { Awaited::Anything };
        (self.instances.awaited >= needed && (is_flag || ty.members().iter().any(is_simple))).then_some(is_flag)
    }

    /// Makes live the attributes through which a type has come to hold itself.
    pub(super) fn break_cycles(&mut self, ty: &Type) {
        if let (Some(class), Type::Object(object)) = (ty.instance_class(), ty) {
            for (name, _) in object.fields.iter().filter(|(_, field)| !self.persistent.type_variables.is_finite(field))
            {
                self.persistent.instances.make_live(class, name);
            }
        } else {
            parts(ty).into_iter().for_each(|(_, part)| self.break_cycles(part));
        }
    }

    /// Learns what only the whole kernel shows. Returns the refusal of an attribute that it needs and was not given.
    pub(super) fn review_instances(&mut self, handed_out: &[Type]) -> Option<Box<Diagnostic>> {
        self.review_orders(handed_out);
        let Instances { awaited_attributes, passed, made, compiled_in, .. } = &self.instances;
        let lessons = &mut self.persistent.instances;
        for (class, name, is_flag) in awaited_attributes {
            // A class that the kernel makes may be one of small values, which a record would slow down.
            if passed.contains_key(&class.id) && (*is_flag || !made.contains_key(&class.id)) {
                lessons.make_live(class, name);
            }
        }
        for class in passed.values().chain(made.values()).filter(|class| compiled_in.contains(&class.name)) {
            lessons.take_apart(&class.name);
        }
        let to_python = self.findings.routines.iter().filter(|routine| routine.id.runs_users_python());
        let step = self.findings.generator.iter().map(|(_, generator)| &generator.step);
        if self.findings.lets_python_run() {
            compiled_in.iter().for_each(|class| _ = lessons.take_apart(class));
            let handed = to_python.flat_map(|routine| &routine.arguments).chain(step);
            let mut seen: Vec<_> = passed.values().cloned().collect();
            for ty in handed.chain(self.persistent.type_variables.all()) {
                ty.any(&mut |part| {
                    seen.extend(part.instance_class().filter(|class| class.has_plain_instances()).cloned());
                    false
                });
            }
            seen.iter().filter(|class| !class.is_frozen).for_each(|class| lessons.make_all_live(class));
        }
        self.instances.withheld.take()
    }
}
