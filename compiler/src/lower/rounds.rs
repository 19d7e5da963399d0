//! Lowers a kernel again and again, until a round has relied on nothing that it then found to be wrong.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Callee;
use super::findings::Lowered;
use super::instances::InstanceLessons;
use super::scopes::{Place, Places};
use super::type_variables::{HINT_OF_A_CLASS, TypeVariables};
use super::{Lowering, Stop};
use crate::types::{Constant, ObjectId, Type};
use crate::{Diagnostic, Entry, Inference, Request, Resolver, Watch};

/// Each round widens some type variable, and real kernels need two or three.
const ROUND_LIMIT: usize = 50;
/// Containers that nest more deeply after each of so many rounds would never stop.
const DEEPENING_LIMIT: usize = 8;

/// Something about a kernel that its later code shows, and that its earlier code must know.
#[derive(PartialEq, Eq, Hash)]
pub enum Lesson {
    /// This handler needs its exception.
    CopiedHandler(Place),
    /// The generator that is made here has other uses than one loop.
    SharedGenerator(Place),
    /// This variable of the call at this place is assigned while code of another IR function can see it.
    Cell(Place, usize),
    /// A caller of this instance waits for exceptions of this class.
    Caught(Place, Constant),
    /// At each level of a recursion, the function at this address is given a longer tuple or literal at this position.
    GrowingArgument(usize, usize),
    /// The kernel returns a generator, though it has no `yield` itself.
    ReturnsGenerator,
    /// It matters which object each array is, also beyond the places that lose marks.
    FollowsViews,
    /// The kernel makes an array over a bytearray, and resizes one.
    ResizesViewedBytes,
    /// Besides, such an array may exist where no variable shows it.
    HidesByteViews,
    /// The kernel has a callback or yields to Python, and the library minds.
    LetsPythonRun,
}

/// What survives from one round to the next.
#[derive(Default)]
pub struct Persistent {
    pub type_variables: TypeVariables,
    pub instances: InstanceLessons,
    pub places: Places,
    pub host_functions: FxHashMap<ObjectId, Callee>,
    pub steps: usize,
    lessons: FxHashSet<Lesson>,
}

impl Persistent {
    /// A new lesson costs another round.
    pub fn learn(&mut self, lesson: Lesson) {
        self.lessons.insert(lesson);
    }

    pub fn knows(&self, lesson: Lesson) -> bool {
        self.lessons.contains(&lesson)
    }

    pub fn caught_from(&self, instance: Place) -> Vec<Constant> {
        let class = |lesson: &Lesson| match lesson {
            Lesson::Caught(place, class) if *place == instance => Some(class.clone()),
            _ => None,
        };
        self.lessons.iter().filter_map(class).collect()
    }
}

impl Lowering<'_> {
    /// The types of what Python may get from a call, besides the words of its result.
    fn handed_out(&self, result: &Type) -> Vec<Type> {
        let to_python = self.findings.routines.iter().filter(|routine| routine.id.runs_users_python());
        let step = self.findings.generator.iter().map(|(_, generator)| &generator.step);
        let mut types: Vec<_> = to_python.flat_map(|routine| &routine.arguments).chain(step).cloned().collect();
        let stateful = self.given_objects().iter().chain([result]).filter(|ty| ty.any(&mut Type::has_state));
        types.extend(stateful.cloned());
        if types.iter().any(|ty| ty.any(&mut Type::has_state)) {
            types.extend(self.persistent.type_variables.all().cloned());
        }
        types
    }

    /// Learns what only the whole kernel shows. Returns the refusal of an attribute that it needs and was not given.
    fn review(&mut self, result: &Type) -> Option<Box<Diagnostic>> {
        let mut handed_out = self.handed_out(result);
        self.review_origins(&handed_out);
        self.review_byte_views();
        if self.findings.minds_pauses && self.findings.lets_python_run() {
            self.persistent.learn(Lesson::LetsPythonRun);
        }
        // Python also gets what it is to make text of.
        handed_out
            .extend(self.findings.routines.iter().flat_map(|routine| &routine.arguments).chain([result]).cloned());
        self.review_instances(&handed_out)
    }
}

pub fn lower(request: &Request, resolver: &mut dyn Resolver, watch: &Watch) -> Result<Lowered, Diagnostic> {
    let mut persistent = Persistent::default();
    let (mut deepest, mut deepenings) = (0, 0);
    for round in 1.. {
        let lesson_count = persistent.lessons.len();
        let mut lowering = Lowering::new(resolver, request, &mut persistent);
        lowering.values.watch = watch.clone();
        let outcome = lowering.entry_point(request);
        if let Some(withheld) = lowering.review(outcome.as_ref().map_or(&Type::Never, |(_, result)| result)) {
            return Err(*withheld);
        }
        // What the variables have gathered is in terms of the instances' former types.
        if lowering.persistent.instances.finish_round() && round < ROUND_LIMIT {
            persistent.type_variables = TypeVariables::default();
            continue;
        }
        let is_stale =
            lowering.persistent.type_variables.finish_round() || lowering.persistent.lessons.len() > lesson_count;
        let depth = if is_stale { lowering.persistent.type_variables.deepest() } else { 0 };
        deepenings += usize::from(depth > deepest);
        deepest = deepest.max(depth);
        let gives_up = round == ROUND_LIMIT || deepenings > DEEPENING_LIMIT;
        if is_stale && !gives_up {
            continue;
        }
        return match lowering.finish_body(outcome) {
            Err(Stop::Error(error)) => Err(*error),
            Ok((body, Some(signature))) if !gives_up => Ok(lowering.finish(body, signature)),
            _ => Err(Diagnostic {
                code: "limit",
                message: "the types of this kernel's containers or recursive calls do not settle".into(),
                hint: HINT_OF_A_CLASS.into(),
                trace: Vec::new(),
            }),
        };
    }
    unreachable!("the last round returns")
}

pub fn infer(request: &Request, resolver: &mut dyn Resolver, watch: &Watch) -> Result<Inference, Diagnostic> {
    let mut request = request.clone();
    // Without its outputs, the loop of a ufunc gives the result for one element.
    if let Entry::Elementwise { outputs } = &mut request.entry {
        request.arguments.truncate(request.arguments.len() - std::mem::take(outputs));
    }
    lower(&request, resolver, watch)
        .map(|lowered| Inference { result: lowered.compiled.result, stored: lowered.stored })
}
