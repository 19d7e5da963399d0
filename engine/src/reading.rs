//! Reads a text without running anything.
//!
//! At a constant that needs arithmetic, reading stops with a module that computes it. The caller runs that, and asks again
//! with the value added to those that it has. So the engine keeps nothing between requests, and may be across a network.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use kernbox_compiler::outline::{self, Compound, Embedder, FORWARDER_LINE, Outline, Value, computing_raised};
use kernbox_compiler::types::{ArrayType, Constant, DType, HostClass, Layout, Number, Type};
use kernbox_compiler::{Binding, Diagnostic, FunctionSource, InputId, Refusal, Watch};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::build::{Build, Compiler};
use crate::descriptions::{Classes, GENERATORS, Opener, is_named_tuple, library_class};
use crate::{Datum, Environment, Json, Outcome, Text, refusal};

/// The names under which the library finds the global streams of random numbers, and their classes.
const STREAMS: [(&str, &str); 2] =
    [("numpy.random.mtrand._rand", "numpy.random.RandomState"), ("random._inst", "random.Random")];

/// A constant that the caller must compute.
pub struct Wanted {
    /// Among the text's constants.
    pub position: usize,
    /// Stands for all that its value depends on.
    pub key: String,
    pub build: Build,
}

pub struct Reading<'a> {
    text: &'a outline::Text<'a>,
    compiler: &'a Compiler<'a>,
    /// Each has its `key`, and either its `type` and `value` or what it `raised`.
    computed: &'a [Json],
    position: usize,
    pub wanted: Option<Wanted>,
    pub classes: Vec<Arc<HostClass>>,
    /// By their ids. The streams come first, and have no value here.
    pub inputs: Vec<Datum>,
    /// By the address of a compound's items, which are kept so that it stays theirs.
    held: FxHashMap<usize, (Arc<[Value]>, Datum)>,
    bindings: FxHashMap<usize, (Arc<[Value]>, Binding)>,
}

impl<'a> Reading<'a> {
    pub fn new(text: &'a outline::Text<'a>, compiler: &'a Compiler<'a>, computed: &'a [Json]) -> Self {
        let (classes, inputs, held, bindings) = Default::default();
        Self { text, compiler, computed, position: 0, wanted: None, classes, inputs, held, bindings }
    }

    pub fn read(&mut self) -> Outcome<Text> {
        let mut outline = Outline::default();
        outline.standard_attributes = self.compiler.environment.standard_attributes.clone();
        let version = Constant::Str(self.compiler.environment.numpy_version.clone());
        outline.define(None, "numpy.__version__".into(), Ok(Binding::Constant(version)));
        for (name, class) in STREAMS {
            let state = ArrayType { dtype: DType::Number(Number::UInt64), rank: 1, layout: Layout::C, writable: true };
            let output = Type::Constant(Constant::Library("numpy.uint32".into()));
            let ty = Type::library_object(class, [("_state", Type::Array(state)), ("_output", output)]);
            outline.define(None, name.into(), Ok(Binding::Input(InputId(self.inputs.len() as u32), ty)));
            self.inputs.push(Datum::Constant(Constant::None));
        }
        let module = outline.read(self.text, self)?;
        Ok(Text { outline, module: module.into() })
    }

    /// Defines globals of which only the `name` and the `type` are known, and returns their ids. One may be a stream.
    pub fn give(&mut self, outline: &mut Outline, globals: &[Json]) -> Option<Range<u32>> {
        let first = self.inputs.len() as u32;
        for (global, id) in globals.iter().zip(first..) {
            let ty = Opener::default().open(&Classes(&self.classes).read(&global["type"])?, (id + 1) << 16);
            outline.define(None, global["name"].as_str()?.into(), Ok(Binding::Input(InputId(id), ty)));
            self.inputs.push(Datum::Constant(Constant::None));
        }
        Some(first..self.inputs.len() as u32)
    }

    /// A constant depends on nothing after its own last line.
    fn key(&self, function: &FunctionSource) -> String {
        let lines = function.first_line.min(FORWARDER_LINE) as usize + function.text.lines().count();
        let before: Vec<_> = self.text.text.split('\n').take(lines.saturating_sub(2)).collect();
        format!("{:x}", FxBuildHasher.hash_one((before, &function.text)))
    }

    fn value(&mut self, datum: &Datum) -> Value {
        let mut all = |parts: &mut dyn Iterator<Item = &Datum>| parts.map(|part| self.value(part)).collect();
        let (kind, items): (_, Arc<[Value]>) = match (datum, datum.container_class()) {
            (Datum::Number(scalar, words), _) => return Value::Number(*scalar, *words),
            (Datum::Text(constant) | Datum::Constant(constant), _) => return Value::Constant(constant.clone()),
            (Datum::Tuple(parts), _) => return Value::Compound(Compound::Tuple, all(&mut parts.iter())),
            (Datum::Container(_, parts), Some("builtins.list")) => (Compound::List, all(&mut parts.iter())),
            (Datum::Container(_, parts), Some("builtins.set")) => (Compound::Set, all(&mut parts.iter())),
            (Datum::Container(_, parts), Some("builtins.dict")) => (Compound::Dict, all(&mut parts.iter())),
            (Datum::Object(class, fields), _) if is_named_tuple(class) => {
                (Compound::Held { bytes: 0 }, all(&mut fields.iter().map(|(_, field)| field)))
            }
            _ => (Compound::Held { bytes: datum.bytes() }, Vec::new().into()),
        };
        self.held.insert(items.as_ptr().addr(), (items.clone(), datum.clone()));
        Value::Compound(kind, items)
    }

    fn datum(&self, value: &Value) -> Result<Datum, Refusal> {
        let all = |items: &[Value]| items.iter().map(|item| self.datum(item)).collect::<Result<_, _>>();
        let empty = |class, width| Type::container(class, &[Type::Never, Type::Never][..width]);
        Ok(match value {
            Value::Number(scalar, words) => Datum::Number(*scalar, *words),
            Value::Constant(text @ (Constant::Str(_) | Constant::Bytes(_))) => Datum::Text(text.clone()),
            Value::Constant(constant @ (Constant::None | Constant::DType(_) | Constant::Class(_))) => {
                Datum::Constant(constant.clone())
            }
            Value::Compound(_, items) if let Some((_, datum)) = self.held.get(&items.as_ptr().addr()) => datum.clone(),
            Value::Compound(Compound::Tuple, items) => Datum::Tuple(all(items)?),
            Value::Compound(Compound::List, items) => Datum::Container(empty("builtins.list", 1), all(items)?),
            Value::Compound(Compound::Set, items) => Datum::Container(empty("builtins.set", 1), all(items)?),
            Value::Compound(Compound::Dict, items) => Datum::Container(empty("builtins.dict", 2), all(items)?),
            Value::Constant(Constant::BigInt(_)) => {
                let message = "this container holds an int that does not fit in 64 bits".into();
                return Err(Refusal { message, hint: "use a float, or a tuple".into() });
            }
            _ => {
                let message = "this container holds a function or a module".into();
                return Err(Refusal { message, hint: "use a tuple".into() });
            }
        })
    }
}

impl Embedder for Reading<'_> {
    fn admit_class(&mut self, class: &outline::Class) -> Outcome<Arc<HostClass>> {
        self.classes.push(class.description.clone().into());
        Ok(self.classes[self.classes.len() - 1].clone())
    }

    fn compute(&mut self, outline: &mut Outline, function: FunctionSource) -> Outcome<Value> {
        // The reader goes on after some refusals, but never after a limit.
        let stop = Diagnostic { code: "limit", ..refusal("a constant has yet to be computed", "") };
        if self.wanted.is_some() {
            return Err(stop);
        }
        let key = self.key(&function);
        let Some(known) = self.computed.get(self.position).filter(|known| known["key"] == key[..]) else {
            let build = self.compiler.quick().function(outline, function, Vec::new())?;
            if let Some(obstacle) = build.obstacles().into_iter().next() {
                return Err(refusal(obstacle.message, "compute it inside a function"));
            }
            self.wanted = Some(Wanted { position: self.position, key, build });
            return Err(stop);
        };
        self.position += 1;
        if let Some(class) = known["raised"].as_str() {
            let is_limit = class.ends_with("LimitExceeded");
            return Err(computing_raised(class, known["message"].as_str().unwrap_or(""), is_limit));
        }
        let datum = Datum::read(&known["type"], &known["value"], Classes(&self.classes));
        let unknown = || refusal("a constant of this type cannot be kept here", "compute it inside a function");
        Ok(self.value(&datum.ok_or_else(unknown)?))
    }

    fn input(&mut self, value: &Value) -> Result<Binding, Refusal> {
        let items = if let Value::Compound(_, items) = value { Some(items) } else { None };
        if let Some((_, binding)) = items.and_then(|items| self.bindings.get(&items.as_ptr().addr())) {
            return Ok(binding.clone());
        }
        let (datum, id) = (self.datum(value)?, self.inputs.len() as u32);
        let ty = Opener::default().open(&datum.ty(), (id + 1) << 16);
        if ty.any(&mut |part| library_class(part).is_some_and(|class| GENERATORS.contains(&class))) {
            let message = "drawing changes a generator, and this one is read-only".into();
            return Err(Refusal { message, hint: "make it inside the kernel".into() });
        }
        self.inputs.push(datum);
        let binding = Binding::Input(InputId(id), ty);
        self.bindings.extend(items.map(|items| (items.as_ptr().addr(), (items.clone(), binding.clone()))));
        Ok(binding)
    }
}

/// A text whose constants are all literals.
pub fn read_literal(text: &str, environment: &Environment) -> Outcome<Text> {
    let compiler = Compiler::new(environment, Watch::default());
    Reading::new(&outline::Text::new("kernbox.py", text), &compiler, &[]).read()
}
