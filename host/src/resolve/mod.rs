//! Answers the compiler's questions from live Python objects, and records what the answers depend on.
//!
//! A number is compiled in until it first changes, and is a hidden input from then on. An array is
//! always a hidden input. Everything else is guarded by identity.

mod captures;
mod classes;
mod functions;
mod overloads;
mod places;
mod thread_stack;
mod watching;

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::Instant;

use kernbox_compiler::types::{Class, Constant, HostClassKind, IDENTITY, Name, ObjectId, Scalar, Type};
use kernbox_compiler::{Argument, Attributes, Binding, FunctionSource, InputId, Refusal, Resolver};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use rustc_hash::{FxHashMap, FxHashSet};

pub use captures::Captures;
pub use classes::standard_attributes;
pub use functions::describe;
use places::Place;
pub use places::PlaceKey;
pub use thread_stack::OnThreadStack;
pub use watching::Watch;

use crate::deadline::SIGNAL_INTERVAL;
use crate::errors::{attempted, is_interruption, refusal, refusal_in};
use crate::interpreter::with_gil;
use crate::package::imported;
use crate::values::{
    Access, Category, Encoder, MAX_DEPTH, NAN_MODULES, Subclasses, category_of, constant_of, id_of, is_big_int,
    is_mutable, named_nan, number_of, require_only_items,
};

/// All that the library's `embedder_value` can ask for. No identifier has a dot, so a kernel cannot name these.
const EMBEDDER_VALUES: [&str; 4] =
    ["kernbox._resolve.scipy_loops.FIRST_LOOPS", "numpy.__version__", "numpy.random.mtrand._rand", "random._inst"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    Name,
    Attribute,
    Member,
    Default,
    TakenApart,
}

pub struct LiveResolver<'a, 'py> {
    py: Python<'py>,
    changed: &'a FxHashSet<PlaceKey>,
    pub captures: Captures,
    /// Whether a value that could have been compiled in was made a hidden input.
    pub hid_a_constant: bool,
    pub met_undefined_name: bool,
    /// The attributes that the global instances have, and that the compiler has not been given.
    pub withheld: FxHashSet<Name>,
    /// Those of the numbers and tuples that were compiled in.
    pub subclasses: Subclasses<'py>,
    /// An exception such as `KeyboardInterrupt`, which must not turn into a diagnostic.
    pub interruption: Rc<OnceCell<PyErr>>,
    /// The functions whose caches the kernel does without.
    pub cached: FxHashSet<ObjectId>,
    /// What `functools.lru_cache` has made.
    caches: Vec<Bound<'py, PyAny>>,
    functions: FxHashMap<ObjectId, (Bound<'py, PyAny>, FunctionSource)>,
    answers: FxHashMap<(Question, ObjectId, String), Option<Binding>>,
    depth: usize,
}

impl<'a, 'py> LiveResolver<'a, 'py> {
    /// Stops the compiler once a signal handler or an answer has raised.
    pub fn watch(&self) -> kernbox_compiler::Watch {
        let (interruption, last_pause) = (self.interruption.clone(), Cell::new(Instant::now()));
        kernbox_compiler::Watch::new(move || {
            if interruption.get().is_none() && last_pause.get().elapsed() >= SIGNAL_INTERVAL {
                with_gil(|py| {
                    // Only the main thread sees a signal, and it may be waiting for the GIL.
                    py.detach(|| ());
                    py.check_signals().unwrap_or_else(|error| _ = interruption.set(error));
                });
                last_pause.set(Instant::now());
            }
            interruption.get().is_some()
        })
    }

    /// `mentioned` are the objects whose ids are in the request.
    pub fn new(py: Python<'py>, mentioned: &[Bound<'py, PyAny>], changed: &'a FxHashSet<PlaceKey>) -> Self {
        let mut captures = Captures::default();
        mentioned.iter().for_each(|object| captures.objects.keep(object));
        Self {
            py,
            changed,
            captures,
            hid_a_constant: false,
            met_undefined_name: false,
            withheld: FxHashSet::default(),
            subclasses: Subclasses::default(),
            interruption: Rc::default(),
            cached: FxHashSet::default(),
            caches: Vec::new(),
            functions: FxHashMap::default(),
            answers: FxHashMap::default(),
            depth: 0,
        }
    }

    /// What the code that has been compiled rests on.
    pub fn finish(mut self) -> PyResult<Captures> {
        for cache in &self.caches {
            if self.cached.contains(&id_of(&cache.getattr("__wrapped__")?)) {
                imported!(self.py, "kernbox._resolve.caches", "require_fresh")?.call1((cache,))?;
            }
        }
        self.captures.stamp_classes(self.py).map(|()| self.captures)
    }

    fn described(&mut self, id: ObjectId) -> PyResult<&(Bound<'py, PyAny>, FunctionSource)> {
        if !self.functions.contains_key(&id) {
            let described = functions::describe(&self.captures.objects.get(self.py, id)?)?;
            // Reloading tools replace the code of a function in place.
            self.guard(Place::attribute(&described.0, "__code__"))?;
            self.functions.insert(id, described);
        }
        Ok(&self.functions[&id])
    }

    fn find_name(&mut self, function: ObjectId, name: &str) -> PyResult<Option<Binding>> {
        if let Some((module, member)) = name.rsplit_once('.').filter(|_| EMBEDDER_VALUES.contains(&name)) {
            return self.bind_place(Place::attribute(self.py.import(module)?.as_any(), member));
        }
        let place = self.place_of_name(function, name)?;
        let binding = self.bind_place(place)?;
        self.met_undefined_name |= binding.is_none();
        Ok(binding)
    }

    fn place_of_name(&mut self, function: ObjectId, name: &str) -> PyResult<Place> {
        let function = self.described(function)?.0.clone();
        if name.starts_with("_kernbox_block_") {
            let blocks = imported!(self.py, "kernbox._resolve.functions", "blocks_of")?.call1((&function,))?;
            if let Some(callback) = blocks.getattr("callbacks")?.cast::<PyDict>()?.get_item(name)? {
                return Ok(Place::Fixed(callback.unbind()));
            }
        }
        let free: Vec<String> = function.getattr("__code__")?.getattr("co_freevars")?.extract()?;
        Ok(match free.iter().position(|variable| variable == name) {
            Some(index) => Place::attribute(&function.getattr("__closure__")?.get_item(index)?, "cell_contents"),
            None => Place::Global {
                globals: function.getattr("__globals__")?.cast_into::<PyDict>()?.unbind(),
                builtins: function.getattr("__builtins__")?.cast_into::<PyDict>()?.unbind(),
                name: PyString::intern(self.py, name).unbind(),
            },
        })
    }

    /// With `is_for_instance`, the object is a class and stands for one of its instances.
    fn find_attribute(&mut self, object: ObjectId, name: &str, is_for_instance: bool) -> PyResult<Option<Binding>> {
        let object = self.captures.objects.get(self.py, object)?;
        let found = imported!(self.py, "kernbox._resolve.questions", "find_accessor")?.call1((
            &object,
            name,
            is_for_instance,
        ))?;
        let Some((kind, class, function)) = found.extract::<Option<(String, Bound<PyAny>, Bound<PyAny>)>>()? else {
            return self.bind_place(Place::attribute(&object, name));
        };
        self.guard(Place::attribute(&class, name.trim_end_matches(".setter")))?;
        self.captures.objects.keep(&function);
        Ok(match &*kind {
            "property" => Some(Binding::Property(id_of(&function))),
            "method" => Some(Binding::Method(id_of(&function))),
            _ => None,
        })
    }

    fn find_default(&mut self, owner: ObjectId, parameter: &str) -> PyResult<Option<Binding>> {
        let mut object = self.captures.objects.get(self.py, owner)?;
        if !object.is_instance_of::<pyo3::types::PyType>() {
            object = self.described(owner)?.0.clone();
            self.guard(Place::attribute(&object, "__defaults__"))?;
            self.guard(Place::attribute(&object, "__kwdefaults__"))?;
        }
        let factory = imported!(self.py, "kernbox._resolve.classes", "default_factory")?.call1((&object, parameter))?;
        if !factory.is_none() {
            return Ok(Some(Binding::Call(self.bind_fixed(factory)?.into())));
        }
        let defaults = imported!(self.py, "kernbox._resolve.functions", "defaults_of")?.call1((object,))?;
        defaults.cast::<PyDict>()?.get_item(parameter)?.map(|value| self.bind_fixed(value)).transpose()
    }

    fn guard(&mut self, place: Place) -> PyResult<()> {
        let value = place.read(self.py)?.map(Bound::unbind);
        self.captures.guards.push((place, value));
        Ok(())
    }

    fn bind_place(&mut self, place: Place) -> PyResult<Option<Binding>> {
        match place.read(self.py)? {
            Some(value) => self.bind(place, value).map(Some),
            None => self.guard(place).map(|()| None),
        }
    }

    fn bind_fixed(&mut self, value: Bound<'py, PyAny>) -> PyResult<Binding> {
        self.bind(Place::Fixed(value.clone().unbind()), value)
    }

    fn bind(&mut self, place: Place, value: Bound<'py, PyAny>) -> PyResult<Binding> {
        // A `jitclass` that is reloaded with other fields hands over to the new one.
        if value.is_instance_of::<pyo3::types::PyType>() && value.hasattr("_kernbox_fields")? {
            self.guard(Place::attribute(&value, "_successor"))?;
            if let Ok(successor) = value.getattr("__dict__")?.get_item("_successor") {
                self.captures.guards.push((place, Some(value.unbind())));
                return self.bind_fixed(successor);
            }
        }
        let category = category_of(&value)?;
        let must_hide = match category {
            Category::Array | Category::Container(_) | Category::Typed(_) | Category::Kept(_) => true,
            // The compiler's own strings cannot hold a surrogate.
            Category::Other if let Ok(text) = value.cast::<PyString>() => text.to_str().is_err(),
            Category::Other => is_mutable(&value),
            _ => false,
        };
        let has_changed = || place.key().is_some_and(|key| self.changed.contains(&key));
        let is_constant = match &category {
            Category::Instance(class) => {
                class.host.kind == HostClassKind::Plain && self.captures.access != Access::Borrow
            }
            other => matches!(other, Category::Constant),
        };
        if must_hide || (!is_constant && has_changed()) {
            match self.type_as_input(&value) {
                Ok(ty) => {
                    self.hid_a_constant |= !must_hide;
                    return Ok(self.add_input(place, ty));
                }
                Err(error) if must_hide || is_interruption(self.py, &error) => return Err(error),
                // Some values, such as a very large int, exist only as constants.
                Err(_) => {}
            }
        }
        if !matches!(place, Place::Fixed(_)) {
            self.captures.guards.push((place, Some(value.clone().unbind())));
        }
        if self.depth == MAX_DEPTH {
            let message = format!("this value is nested more than {MAX_DEPTH} deep");
            return Err(refusal(self.py, &message, "give the part that the kernel needs a name of its own"));
        }
        self.depth += 1;
        let binding = self.compile_in(&value, &category);
        self.depth -= 1;
        binding
    }

    fn type_as_input(&mut self, value: &Bound<'py, PyAny>) -> PyResult<Type> {
        let mut encoder = Encoder::with_access(self.captures.access);
        encoder.inference.passing = self.captures.passing.clone();
        let ty = encoder.push_input(self.captures.inputs.len(), value)?;
        encoder.mentioned.iter().for_each(|object| self.captures.objects.keep(object));
        ty.any(&mut |part| {
            if let Type::Object(object) = part {
                self.withheld.extend(object.withheld_attributes().map(Name::from));
            }
            false
        });
        Ok(ty)
    }

    fn add_input(&mut self, place: Place, ty: Type) -> Binding {
        self.captures.inputs.push((place, ty.clone()));
        Binding::Input(InputId(self.captures.inputs.len() as u32 - 1), ty)
    }

    fn is_instance(&self, id: ObjectId) -> PyResult<bool> {
        Ok(match category_of(&self.captures.objects.get(self.py, id)?)? {
            Category::Instance(class) => {
                self.captures.access == Access::Borrow || class.host.kind != HostClassKind::Plain
            }
            _ => false,
        })
    }

    fn find_taken_apart(&mut self, id: ObjectId) -> PyResult<Option<Binding>> {
        if !self.is_instance(id)? {
            return Ok(None);
        }
        // Earlier rounds may have compiled its attributes in, and those are now free to change.
        let instance = self.captures.objects.get(self.py, id)?;
        self.captures.guards.retain(|(place, _)| !place.is_part_of(&instance));
        self.captures.watched.retain(|place| !place.is_part_of(&instance));
        let ty = self.type_as_input(&instance)?;
        Ok(Some(self.add_input(Place::Fixed(instance.unbind()), ty)))
    }

    fn compile_in(&mut self, value: &Bound<'py, PyAny>, category: &Category) -> PyResult<Binding> {
        self.subclasses.note(value, category);
        if let Some(position) = named_nan(value)? {
            return Ok(Binding::Constant(Constant::Library(format!("{}.nan", NAN_MODULES[position]).into())));
        }
        if !is_big_int(value, category)
            && let Some((scalar, words)) = number_of(value, category)?
        {
            return Ok(Binding::Number(scalar, words));
        }
        if let Category::Tuple = category {
            return Ok(Binding::Tuple(self.bind_items(value.cast()?)?));
        }
        if value.is_instance_of::<pyo3::types::PySlice>() {
            let bounds =
                ["start", "stop", "step"].map(|name| Ok((name.into(), self.bind_fixed(value.getattr(name)?)?)));
            let bounds = bounds.into_iter().collect::<PyResult<_>>()?;
            return Ok(Binding::Object(Class::Library("builtins.slice".into()), bounds));
        }
        if let Category::Fields(class, names) = category {
            self.captures.objects.keep(&value.get_type());
            require_only_items(value, class)?;
            let fields =
                names.iter().map(|(name, attribute)| Ok((name.clone(), self.bind_fixed(value.getattr(attribute)?)?)));
            return Ok(Binding::Object(Class::Host(class.clone()), fields.collect::<PyResult<_>>()?));
        }
        if let Category::Instance(class) = category
            && class.host.kind != HostClassKind::Plain
        {
            [value, value.get_type().as_any()].into_iter().for_each(|object| self.captures.objects.keep(object));
            self.guard(Place::Names(value.clone().unbind()))?;
            let mut fields = vec![(IDENTITY.into(), Binding::Number(Scalar::INT, [id_of(value).0, 0]))];
            for (name, attribute) in class.attributes(value)? {
                let is_passed = self.captures.passing.wants(&name) || class.always_passes(&name, &attribute)?;
                let binding = match is_passed.then(|| self.bind_part(Place::attribute(value, &name), attribute)) {
                    Some(bound) => attempted(self.py, bound)?,
                    None => None,
                };
                self.withheld.extend(binding.is_none().then(|| name.clone()));
                fields.push((name, binding.unwrap_or(Binding::Unknown)));
            }
            return Ok(Binding::Object(Class::Host(class.host.clone()), fields));
        }
        let parts = imported!(self.py, "kernbox._resolve.objects", "as_library_object")?.call1((value,))?;
        if let Some((class, fields)) = parts.extract::<Option<(String, Vec<(String, Bound<PyAny>)>)>>()? {
            if class == "functools._lru_cache_wrapper" && !self.caches.iter().any(|known| known.is(value)) {
                self.caches.push(value.clone());
            }
            let fields = fields.into_iter().map(|(name, field)| Ok((name.into(), self.bind_fixed(field)?)));
            return Ok(Binding::Object(Class::Library(class.into()), fields.collect::<PyResult<_>>()?));
        }
        let parts = imported!(self.py, "kernbox._resolve.functions", "split_partial")?.call1((value,))?;
        if let Some((function, arguments, keywords)) = parts.extract::<Option<(_, Bound<PyTuple>, Bound<PyDict>)>>()? {
            let (function, arguments) = (Box::new(self.bind_fixed(function)?), self.bind_items(&arguments)?);
            let keywords =
                keywords.iter().map(|(name, item)| Ok((name.extract::<&str>()?.into(), self.bind_fixed(item)?)));
            return Ok(Binding::Partial { function, arguments, keywords: keywords.collect::<PyResult<_>>()? });
        }
        self.captures.objects.keep(value);
        Ok(Binding::Constant(constant_of(value)?))
    }

    /// An instance within a few others is passed, since such a chain may have no end.
    fn bind_part(&mut self, place: Place, value: Bound<'py, PyAny>) -> PyResult<Binding> {
        const COMPILED_IN_DEPTH: usize = 3;
        if self.depth < COMPILED_IN_DEPTH || !matches!(category_of(&value)?, Category::Instance(_)) {
            return self.bind(place, value);
        }
        self.type_as_input(&value).map(|ty| self.add_input(place, ty))
    }

    fn bind_items(&mut self, items: &Bound<'py, PyTuple>) -> PyResult<Vec<Binding>> {
        items.iter().map(|item| self.bind_fixed(item)).collect()
    }

    /// Each question is put to Python once, so that its answer cannot change during a compilation.
    fn answer(&mut self, question: Question, subject: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        let key = (question, subject, name.to_owned());
        if let Some(answer) = self.answers.get(&key) {
            return Ok(answer.clone());
        }
        let found = match question {
            Question::Name => self.find_name(subject, name),
            Question::Attribute => self.find_attribute(subject, name, false),
            Question::Member => self.find_attribute(subject, name, true),
            Question::Default => self.find_default(subject, name),
            Question::TakenApart => self.find_taken_apart(subject),
        };
        let answer = found.map_err(|error| self.refusal(error))?;
        self.answers.insert(key, answer.clone());
        Ok(answer)
    }

    fn refusal(&mut self, error: PyErr) -> Refusal {
        if let Some(refusal) = refusal_in(self.py, &error) {
            return refusal;
        }
        let message = format!("looking this up raised {error}");
        if is_interruption(self.py, &error) {
            self.interruption.get_or_init(|| error);
        }
        Refusal { message, hint: "compute the value outside the kernel and pass it as an argument".to_owned() }
    }
}

impl Resolver for LiveResolver<'_, '_> {
    fn function(&mut self, function: ObjectId) -> Result<FunctionSource, Refusal> {
        self.described(function).map(|(_, source)| source.clone()).map_err(|error| self.refusal(error))
    }

    fn name(&mut self, function: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        self.answer(Question::Name, function, name)
    }

    fn attribute(&mut self, object: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        self.answer(Question::Attribute, object, name)
    }

    fn member(&mut self, class: ObjectId, name: &str) -> Result<Option<Binding>, Refusal> {
        self.answer(Question::Member, class, name)
    }

    fn can_take_apart(&mut self, instance: ObjectId) -> bool {
        self.is_instance(instance).map_err(|error| self.refusal(error)).unwrap_or(false)
    }

    fn take_apart(&mut self, instance: ObjectId) -> Result<Option<Binding>, Refusal> {
        self.answer(Question::TakenApart, instance, "")
    }

    fn watch(&mut self, owner: ObjectId, name: &str, is_attribute: bool) {
        _ = self.add_watch(owner, name, is_attribute).map_err(|error| self.refusal(error));
    }

    fn note_cached(&mut self, function: ObjectId) {
        self.cached.insert(function);
    }

    fn class_of(&mut self, object: ObjectId) -> Result<Constant, Refusal> {
        self.find_class(object).map_err(|error| self.refusal(error))
    }

    fn is_virtual_subclass(&mut self, class: &Constant, base: ObjectId) -> Result<bool, Refusal> {
        self.find_virtual_subclass(class, base).map_err(|error| self.refusal(error))
    }

    fn standard_attributes(&mut self, name: &str) -> Option<Attributes> {
        self.find_standard_attributes(name).map_err(|error| self.refusal(error)).ok()?
    }

    fn default(&mut self, owner: ObjectId, parameter: &str) -> Result<Option<Binding>, Refusal> {
        self.answer(Question::Default, owner, parameter)
    }

    fn is_overloaded(&mut self, function: &Constant) -> bool {
        self.find_overloads(function).map_err(|error| self.refusal(error)).is_ok_and(|overloads| overloads.is_some())
    }

    fn implementation(&mut self, function: &Constant, arguments: &[Argument]) -> Result<Option<Binding>, Refusal> {
        self.find_implementation(function, arguments).map_err(|error| self.refusal(error))
    }

    fn adds_attribute(&mut self, name: &str) -> bool {
        self.knows_attribute(name).map_err(|error| self.refusal(error)).unwrap_or(false)
    }

    fn added_attribute(&mut self, owner: &Type, name: &str) -> Result<Option<Binding>, Refusal> {
        self.find_added_attribute(owner, name).map_err(|error| self.refusal(error))
    }
}
