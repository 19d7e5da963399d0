//! Generators as values.
//!
//! A generator starts out *fresh*: a function and its arguments, which the one loop that uses it inlines. If the kernel
//! turns out to use it in any other way, the next round makes it a [machine](crate::lower::calls) from the start.

use rustc_hash::FxHashMap;

use crate::lower::rounds::Lesson;
use crate::lower::scopes::{FrameId, Place};
use crate::lower::value::{Value, parts};
use crate::lower::{Flow, Lowering};
use crate::types::{Class, Constant, Type};

pub const GENERATOR: &str = "builtins.generator";

/// The fresh generators of one IR function.
#[derive(Default)]
pub struct Generators {
    made: FxHashMap<Place, Fresh>,
    /// By serial.
    is_used: Vec<bool>,
    /// The serials, in the order of their uses.
    pub(super) uses: Vec<usize>,
}

impl Generators {
    /// The second arm of a branch does not see what the first has used, and the code after both does.
    pub(super) fn set_used_since(&mut self, count: usize, is_used: bool) {
        self.uses[count..].iter().for_each(|&serial| self.is_used[serial] = is_used);
    }
}

struct Fresh {
    /// A place makes another generator each time that it is lowered.
    serial: usize,
    loop_depth: usize,
    /// The first of the user's frames that has had it in a variable.
    holder: Option<FrameId>,
}

/// A place as part of a type.
pub fn place_value(place: Place) -> Value {
    Constant::BigInt(num_bigint::BigInt::from(place.0).into()).into()
}

/// The place that a generator's field of this name tells.
pub fn place_in(ty: &Type, field: &str) -> Option<Place> {
    let Type::Object(object) = ty else { return None };
    let is_generator = matches!(&object.class, Class::Library(name) if **name == *GENERATOR);
    match &object.fields.iter().find(|(name, _)| is_generator && **name == *field)?.1 {
        Type::Constant(Constant::BigInt(number)) => Some(Place(u32::try_from(&**number).ok()?)),
        _ => None,
    }
}

/// Where each fresh generator within a type was made, outermost first.
fn fresh_within(ty: &Type, found: &mut Vec<Place>) {
    found.extend(place_in(ty, ".made").filter(|place| !found.contains(place)));
    parts(ty).into_iter().for_each(|(_, part)| fresh_within(part, found));
}

impl Value {
    pub fn is_fresh_generator(&self) -> bool {
        place_in(&self.ty, ".made").is_some()
    }
}

impl Lowering<'_> {
    /// The result of calling a generator function, whose body runs when the result is iterated.
    pub(in crate::lower) fn generator(&mut self, function: Value, arguments: Vec<Value>) -> Flow<Value> {
        let (generator, place) = (self.fresh_generator(function, arguments), self.place());
        if self.persistent.knows(Lesson::SharedGenerator(place)) { self.machine(&generator) } else { Ok(generator) }
    }

    pub(in crate::lower) fn fresh_generator(&mut self, function: Value, arguments: Vec<Value>) -> Value {
        let place = self.place();
        self.note_fresh(place);
        let fields = [(".function", function), (".arguments", Value::tuple(arguments)), (".made", place_value(place))];
        Value::library_object(GENERATOR, fields)
    }

    fn note_fresh(&mut self, place: Place) {
        let (loop_depth, generators) = (self.control.loops.len(), &mut self.control.generators);
        generators.made.insert(place, Fresh { serial: generators.is_used.len(), loop_depth, holder: None });
        generators.is_used.push(false);
    }

    /// Notes that a variable of the current frame keeps a value alive.
    pub(in crate::lower) fn note_held(&mut self, value: &Value) {
        let frame = self.scopes.current();
        if let Some(fresh) = place_in(&value.ty, ".made").and_then(|it| self.control.generators.made.get_mut(&it)) {
            fresh.holder.get_or_insert(frame);
        }
    }

    /// Notes the one use that a fresh generator can have, and gives the frame that holds it. After a second use this
    /// round is void, and goes on only to find other lessons.
    fn use_place(&mut self, place: Place) -> Option<FrameId> {
        let (loop_depth, generators) = (self.control.loops.len(), &mut self.control.generators);
        match generators.made.get(&place) {
            Some(fresh) if fresh.loop_depth == loop_depth && !generators.is_used[fresh.serial] => {
                generators.is_used[fresh.serial] = true;
                generators.uses.push(fresh.serial);
                fresh.holder
            }
            _ => {
                self.persistent.learn(Lesson::SharedGenerator(place));
                None
            }
        }
    }

    pub(in crate::lower) fn use_up(&mut self, generator: &Value) -> Option<FrameId> {
        self.use_place(place_in(&generator.ty, ".made")?)
    }

    /// Uses up the fresh generators within a value that goes into a machine.
    pub(in crate::lower) fn hand_over_generators(&mut self, ty: &Type) {
        let mut places = Vec::new();
        fresh_within(ty, &mut places);
        places.into_iter().for_each(|place| _ = self.use_place(place));
    }

    /// The other side of [`Self::hand_over_generators`].
    pub(in crate::lower) fn receive_generators(&mut self, ty: &Type) {
        let mut places = Vec::new();
        fresh_within(ty, &mut places);
        places.into_iter().for_each(|place| self.note_fresh(place));
    }

    /// Notes that a value goes where its uses cannot be counted, and tells whether that makes this round void.
    pub(in crate::lower) fn share_generators(&mut self, ty: &Type) -> bool {
        let is_fresh =
            place_in(ty, ".made").map(|place| self.persistent.learn(Lesson::SharedGenerator(place))).is_some();
        is_fresh || parts(ty).into_iter().fold(false, |found, (_, part)| self.share_generators(part) || found)
    }
}
