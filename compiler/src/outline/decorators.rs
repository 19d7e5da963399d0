//! What each decorator makes of a function.

use std::collections::{BTreeMap, BTreeSet};

use super::derivatives::MAKERS;
use super::reader::Reader;
use super::{Compound, Kernel, Outcome, Parameter, ParameterKind, Value, classes, counted, refusal, shortened, types};
use crate::types::{Constant, Name, ObjectId, Type};
use crate::{Diagnostic, FunctionKind, Signature};

const MAX_SIGNATURES: usize = 256;
/// Inputs, and also outputs. NumPy allows 64 in all.
const MAX_OPERANDS: usize = 32;

/// One of the decorators, with the arguments that it has been given so far.
#[derive(Clone, Debug)]
pub struct Decorator {
    pub(super) name: &'static str,
    pub(super) arguments: Vec<Value>,
    pub(super) options: BTreeMap<Name, Value>,
}

impl Decorator {
    pub(super) fn new(name: &'static str, follows_numba: bool) -> Self {
        let dialect = follows_numba.then(|| ("dialect".into(), Value::Constant(Constant::Str("numba".into()))));
        Self { name, arguments: Vec::new(), options: dialect.into_iter().collect() }
    }

    pub(super) fn given(&self, option: &str) -> Option<&Value> {
        self.options.get(option).filter(|value| !value.is_none())
    }

    pub(super) fn listed(&self, option: &str) -> &[Value] {
        self.given(option).map_or(&[], Value::as_listed)
    }

    fn take_layout(&mut self) -> Outcome<String> {
        let layout = self.options.remove("signature").filter(Value::is_true).or_else(|| self.arguments.pop());
        let missing = || mistake("guvectorize() needs a layout, as in `@guvectorize('(n),()->(n)')`");
        Ok(layout.as_ref().and_then(Value::as_text).ok_or_else(missing)?.split_whitespace().collect())
    }

    /// A tuple of types is one signature.
    fn signatures(&self) -> Outcome<&[Value]> {
        let is_signature = |item: &Value| {
            item.as_text().is_some() || matches!(item, Value::Signature(_) | Value::Compound(Compound::Tuple, _))
        };
        let declared = match &self.arguments[..] {
            [Value::Compound(Compound::Tuple, items)] if items.iter().any(is_signature) => items,
            [Value::Compound(Compound::List, items)] => items,
            [Value::Constant(Constant::None)] => &[][..],
            few @ ([] | [_]) => few,
            _ => return Err(mistake(format!("{}() takes one signature, or one list of them", self.name))),
        };
        if declared.len() > MAX_SIGNATURES {
            return Err(mistake(format!("this exceeds the limit of {MAX_SIGNATURES} signatures")));
        }
        Ok(declared)
    }
}

/// The decorator that a name of the library stands for at the top level, if it is one.
pub fn decorator_named_by(value: &Value) -> Option<Decorator> {
    let Value::Constant(Constant::Library(qualified)) = value else { return None };
    let (names, wanted) = match qualified.split_once('.')? {
        ("functools", wanted) => (&["cache", "lru_cache"][..], wanted),
        ("kernbox", wanted) => (&MAKERS[..], wanted),
        _ => return None,
    };
    names.iter().find(|name| **name == wanted).map(|name| Decorator::new(name, false))
}

pub fn mistake(message: impl Into<String>) -> Diagnostic {
    refusal(message, "correct the decorator")
}

impl Reader<'_> {
    pub fn decorate(&mut self, decorator: &Value, function: ObjectId) -> Outcome<ObjectId> {
        let inner = &self.kernels[&function];
        let mut kernel = Kernel { written: inner.written.or(Some(function)), signatures: Vec::new(), ..inner.clone() };
        kernel.source.kind = FunctionKind::Plain;
        let named = decorator_named_by(decorator).map(|named| Value::Decorator(named.into()));
        let made = match named.as_ref().unwrap_or(decorator) {
            Value::Decorator(decorator) if MAKERS.contains(&decorator.name) => {
                self.derivative(decorator, function, &mut kernel)
            }
            Value::Decorator(decorator) if decorator.name.ends_with("cache") => {
                self.cache(decorator, function, &mut kernel)
            }
            Value::Decorator(decorator) if decorator.name == "stencil" => {
                self.stencil(decorator, function, &mut kernel)
            }
            Value::Decorator(decorator) if !classes::is_maker(decorator.name) => {
                self.apply(Decorator::clone(decorator), function, &mut kernel)
            }
            Value::Unavailable(it) => Err(refusal(it.message(), it.hint)),
            _ => Err(refusal(
                "this cannot be a decorator in a sandbox",
                "use `njit`, `vectorize`, `guvectorize` or `stencil`",
            )),
        };
        made.map_err(|error| Diagnostic { message: shortened(&error.message, 1000).into(), ..error })?;
        let compiled = |signature: &Signature| Signature {
            arguments: signature.arguments.iter().map(types::compiled).collect(),
            result: signature.result.as_ref().map(types::compiled),
        };
        kernel.source.signatures = kernel.signatures.iter().map(compiled).collect();
        self.register(kernel)
    }

    fn apply(&mut self, mut decorator: Decorator, function: ObjectId, kernel: &mut Kernel) -> Outcome<()> {
        let (layout, extra): (_, &[&str]) = match decorator.name {
            "guvectorize" => (Some(decorator.take_layout()?), &["identity", "sizes", "writable_args"]),
            "vectorize" => (None, &["identity"]),
            _ => (None, &[]),
        };
        let (options, calling) = self.options(&decorator, extra)?;
        (kernel.source.options, kernel.calling) = (Some(options), calling);
        kernel.signatures = decorator.signatures()?.iter().map(|each| self.signature(each)).collect::<Outcome<_>>()?;
        if let Some(layout) = layout {
            self.generalize(&decorator, layout, kernel)?;
        } else if decorator.name == "vectorize" {
            self.vectorize(function, kernel)?;
        }
        if kernel.source.kind != FunctionKind::Plain {
            kernel.parameters.iter_mut().for_each(|parameter| parameter.default = None);
        }
        let count = kernel.parameters.len();
        let Some(signature) = kernel.signatures.iter().find(|each| each.arguments.len() != count) else {
            return Ok(());
        };
        let (name, count, signature) = (&kernel.source.name, counted(count, "parameter"), types::spelled(signature));
        let message = format!("`{name}` has {count}, but the signature {signature} does not");
        Err(refusal(message, "give one type for each parameter"))
    }

    /// Puts a function of our own in the kernel's place. It is given the global that holds the `target`.
    pub fn forward(&mut self, kernel: &mut Kernel, target: Value, text: impl FnOnce(&str) -> String) -> Outcome<()> {
        let global = format!("_kernbox_target_{}", self.kernels.len());
        self.enter(None, &global, &target)?;
        let options = kernel.source.options.take();
        kernel.source = self.forwarder(kernel.source.name.clone(), text(&global));
        kernel.source.options = options;
        self.charge_for(&kernel.source)
    }

    /// A ufunc's inputs are the parameters that have no default, or those that its signatures cover.
    fn vectorize(&mut self, function: ObjectId, kernel: &mut Kernel) -> Outcome<()> {
        if let Some(identity) = &kernel.calling.identity
            && identity.as_text().is_some_and(|text| text != "reorderable")
        {
            return Err(mistake(format!("`identity` must be a number, None or 'reorderable', not {identity}")));
        }
        let is_positional =
            |it: &&Parameter<_>| matches!(it.kind, ParameterKind::PositionalOnly | ParameterKind::Ordinary);
        let positional = kernel.parameters.iter().filter(is_positional);
        let inputs = match (kernel.signatures.first(), positional.clone().filter(|it| it.default.is_none()).count()) {
            (Some(signature), _) => signature.arguments.len(),
            (None, 0) => positional.count(),
            (None, required) => required,
        };
        require_inputs(kernel, inputs)?;
        if inputs < kernel.parameters.len() && kernel.parameters.iter().all(|it| it.kind != ParameterKind::Rest) {
            kernel.parameters.truncate(inputs);
            kernel.parameters.iter_mut().for_each(|parameter| parameter.kind = ParameterKind::Ordinary);
            let (names, target) = (names_of(kernel).join(", "), Value::Constant(Constant::Function(function)));
            self.forward(kernel, target, |target| format!("lambda {names}: {target}({names})"))?;
        }
        kernel.source.kind = FunctionKind::Elementwise;
        Ok(())
    }

    fn generalize(&mut self, decorator: &Decorator, layout: String, kernel: &mut Kernel) -> Outcome<()> {
        let not_a_function = || mistake("`sizes` must be a function of the text, as in `sizes=lambda n: {'m': n - 1}`");
        let sizes =
            decorator.given("sizes").map(|sizes| self.kernel_in(sizes).ok_or_else(not_a_function)).transpose()?;
        // Each dimension becomes a name of its own.
        self.charge(32 * layout.len() as u64)?;
        let (mut inputs, outputs) = read_layout(&layout, !kernel.signatures.is_empty())?;
        require_inputs(kernel, inputs.len())?;
        let (name, names, count) = (&kernel.source.name, names_of(kernel), inputs.len() + outputs.len());
        if outputs.len() > MAX_OPERANDS {
            let message = format!("`{name}` would be a ufunc with {} outputs", outputs.len());
            return Err(refusal(message, format!("a ufunc has from 1 to {MAX_OPERANDS}; or use `njit`")));
        } else if names.len() != count {
            let message = format!("`{name}` has {}, but {layout} has {count}", counted(names.len(), "parameter"));
            return Err(refusal(message, "give the function one parameter for each input and each output"));
        }
        let position_of = |item: &Value| {
            let is_meant = |&at: &usize| item.as_text() == Some(names[at]) || item.as_integer() == Some(at as i128);
            let message = || format!("`writable_args` names {item}, but the parameters are {}", names.join(", "));
            (0..count).find(is_meant).ok_or_else(|| mistake(message()))
        };
        let writable: BTreeSet<_> =
            decorator.listed("writable_args").iter().map(position_of).collect::<Outcome<_>>()?;
        // As in Numba, a scalar input may be declared as an array, and is then read as `value[0]`.
        for (position, core) in inputs.iter_mut().enumerate().filter(|(_, core)| core.is_empty()) {
            let declared = kernel.signatures.first().and_then(|signature| signature.arguments.get(position));
            core.extend((matches!(declared, Some(Type::Array(_))) || writable.contains(&position)).then(Name::default));
        }
        (kernel.calling.layout, kernel.calling.sizes, kernel.calling.writable) = (Some(layout), sizes, writable);
        kernel.source.kind = FunctionKind::Generalized { inputs, outputs };
        Ok(())
    }
}

pub fn names_of(kernel: &Kernel) -> Vec<&str> {
    kernel.parameters.iter().map(|parameter| &*parameter.name).collect()
}

fn require_inputs(kernel: &Kernel, count: usize) -> Outcome<()> {
    if (1..=MAX_OPERANDS).contains(&count) {
        return Ok(());
    }
    let message = format!("`{}` would be a ufunc with {count} inputs", kernel.source.name);
    Err(refusal(message, format!("a ufunc has from 1 to {MAX_OPERANDS}, each a named parameter; or use `njit`")))
}

/// The core dimensions of some operands.
type Cores = Vec<Vec<Name>>;

/// The inputs and the outputs of a gufunc's layout, which has no spaces.
pub fn read_layout(layout: &str, has_signatures: bool) -> Result<(Cores, Cores), Diagnostic> {
    let sides = match layout.split_once("->") {
        Some((inputs, outputs)) => operands(inputs).zip(operands(outputs)),
        // A function with no outputs changes its inputs, and its signatures let inference tell which.
        None => operands(layout).filter(|_| has_signatures).zip(Some(Vec::new())),
    };
    sides.ok_or_else(|| {
        mistake(format!("'{layout}' is not a layout; write inputs and outputs as in '(m,n),(n),()->(m)'"))
    })
}

/// One side of a layout, such as `(m,n?),(3),()`.
fn operands(side: &str) -> Option<Cores> {
    let dimension = |written: &str| {
        let name = written.strip_suffix('?').unwrap_or(written);
        let is_valid = match name.chars().next()? {
            '0' => false,
            '1'..='9' => name.chars().all(|c| c.is_ascii_digit()),
            _ => name.chars().all(types::is_in_word),
        };
        is_valid.then(|| name.into())
    };
    let operand =
        |core: &str| if core.is_empty() { Some(Vec::new()) } else { core.split(',').map(dimension).collect() };
    side.strip_prefix('(')?.strip_suffix(')')?.split("),(").map(operand).collect()
}
