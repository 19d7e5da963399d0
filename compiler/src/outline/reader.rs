//! Carries out the statements of a text: its imports, assignments and definitions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::Body;
use super::statements::{Definition, Statement, StatementKind, Term, TermKind};
use super::{
    Calling, Class, Compound, Embedder, FORWARDER_FILE, FORWARDER_LINE, Kernel, Module, Outcome, Outline, Parameter,
    TOP_LEVEL, Text, Value, counted, modules, over_limit, refusal,
};
use crate::source::{SourceText, Span};
use crate::syntax::SyntaxError;
use crate::types::{Constant, Name, ObjectId, Type};
use crate::{Binding, Diagnostic, FunctionKind, FunctionSource, Options, Refusal};

const MAX_SOURCE_BYTES: usize = 1 << 20;
const MAX_LINE_LENGTH: usize = 20_000;
/// A decorator makes one more.
const MAX_FUNCTIONS: usize = 4000;
const MAX_PARAMETERS: usize = 255;
const FUNCTION_BYTES: usize = 4096;

pub struct Reader<'a> {
    pub outline: &'a mut Outline,
    pub embedder: &'a mut dyn Embedder,
    source: SourceText,
    /// With the position of each among the names that the text binds.
    globals: FxHashMap<Name, (usize, Value)>,
    /// Those that have been bound since the latest step began.
    pub newly_bound: Vec<Name>,
    pub kernels: FxHashMap<ObjectId, Kernel>,
    pub classes: FxHashMap<ObjectId, Class>,
    /// That of the class that is being read.
    pub body: Option<Body>,
    /// The terms are those of a string, which can name only types and can compute nothing.
    pub is_in_signature: bool,
    bytes: u64,
    memory: u64,
}

const SPLIT_IT: &str = "split it up, and pass large tables as arrays";

pub fn check_size(text: &str) -> Outcome<()> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(over_limit(format!("this text exceeds the limit of {MAX_SOURCE_BYTES} bytes"), SPLIT_IT));
    }
    Ok(())
}

impl<'a> Reader<'a> {
    /// `memory` is for the constants of all that it reads.
    pub fn new(outline: &'a mut Outline, memory: u64, embedder: &'a mut dyn Embedder) -> Self {
        Self {
            outline,
            embedder,
            source: SourceText::new("".into(), 1, "".into(), false),
            globals: FxHashMap::default(),
            newly_bound: Vec::new(),
            kernels: FxHashMap::default(),
            classes: FxHashMap::default(),
            body: None,
            is_in_signature: false,
            bytes: 0,
            memory,
        }
    }

    /// Makes this the text to which spans refer, and parses it.
    pub fn statements_of(&mut self, text: &Text) -> Outcome<Vec<Statement>> {
        check_size(text.text)?;
        // As Python would read it from a file.
        let plain = text.text.strip_prefix('\u{feff}').unwrap_or(text.text).replace("\r\n", "\n").replace('\r', "\n");
        self.source = SourceText::new(text.filename.into(), text.first_line, plain.as_str().into(), false);
        self.bytes += plain.len() as u64;
        let mut start = 0;
        for (line, number) in plain.split('\n').zip(text.first_line..) {
            if line.chars().count() > MAX_LINE_LENGTH {
                let message = format!("line {number} exceeds the limit of {MAX_LINE_LENGTH} characters");
                return Err(self.placed(over_limit(message, SPLIT_IT), Span { start, end: start }));
            }
            start += line.len() as u32 + 1;
        }
        self.parse(self.source.text.clone())
    }

    pub fn module(mut self, text: &Text) -> Outcome<Module> {
        for statement in &self.statements_of(text)? {
            self.execute(statement).map_err(|error| self.placed(error, statement.span))?;
        }
        let mut globals: Vec<_> = std::mem::take(&mut self.globals).into_iter().collect();
        globals.sort_by_key(|(_, (position, _))| *position);
        let (mut names, mut classes) = (Vec::new(), Vec::new());
        for (name, (_, value)) in globals {
            match value {
                Value::Constant(Constant::Class(class)) => classes.push((name, class.id)),
                _ => names.extend(self.kernel_in(&value).map(|kernel| (name, kernel))),
            }
        }
        Ok(Module { names, kernels: self.kernels, classes, bytes: self.bytes })
    }

    pub fn parse(&mut self, text: Name) -> Outcome<Vec<Statement>> {
        self.embedder.parse(text)?.0.map_err(|SyntaxError { code, message, hint, span }| {
            self.placed(Diagnostic { code, ..refusal(message, hint) }, span)
        })
    }

    /// The diagnostic at a span, unless it has a nearer place already.
    pub fn placed(&self, mut diagnostic: Diagnostic, span: Span) -> Diagnostic {
        if diagnostic.trace.is_empty() && !self.is_in_signature {
            diagnostic.trace.push(self.source.locate(&TOP_LEVEL.into(), span));
        }
        diagnostic
    }

    /// The first line of a span and its text, indented to its own column.
    pub fn excerpt(&self, span: Span) -> (u32, String) {
        let place = self.source.locate(&TOP_LEVEL.into(), span);
        // A method's lines must agree on tabs.
        let before = place.line_text.chars().chain(std::iter::repeat(' ')).take(place.column as usize - 1);
        (place.line, before.map(|c| if c == '\t' { c } else { ' ' }).collect::<String>() + self.source.snippet(span))
    }

    /// Within a class, its own names come first.
    pub fn global(&self, name: &str) -> Option<&Value> {
        self.body.as_ref().and_then(|body| body.get(name)).or_else(|| Some(&self.globals.get(name)?.1))
    }

    pub fn kernel_in(&self, value: &Value) -> Option<ObjectId> {
        let Value::Constant(Constant::Function(id)) = value else { return None };
        self.kernels.contains_key(id).then_some(*id)
    }

    /// Accounts for bytes that the text keeps, and for the time that it has taken.
    pub fn charge(&mut self, bytes: u64) -> Outcome<()> {
        let hint = "pass large values as arguments, or make them inside a function";
        self.bytes += bytes;
        if self.bytes > self.memory.saturating_add(MAX_SOURCE_BYTES as u64) {
            return Err(over_limit(format!("this text's constants exceed the limit of {} bytes", self.memory), hint));
        }
        match self.embedder.missed_time_limit() {
            Some(seconds) => Err(over_limit(format!("reading this text exceeds the limit of {seconds:?} s"), hint)),
            None => Ok(()),
        }
    }

    pub fn weighed(&mut self, value: Value) -> Outcome<Value> {
        self.charge(value.weight()?).map(|()| value)
    }

    pub fn execute(&mut self, statement: &Statement) -> Outcome<()> {
        self.charge(0)?;
        match &statement.kind {
            StatementKind::Import { module, member, name } => {
                let bound = modules::import(module, member.as_deref(), name.as_deref())?;
                bound.into_iter().try_for_each(|(name, value)| self.define(&name, value))
            }
            StatementKind::Assign { targets, value } => {
                let value = self.value(value)?;
                targets.iter().try_for_each(|target| self.assign(target, &value))
            }
            StatementKind::Define { function, decorators } => {
                let kernel = self.decorated(function, decorators, statement.span)?;
                self.define(&function.name, Value::Constant(Constant::Function(kernel)))
            }
            StatementKind::Class(class) => self.class_statement(class).and_then(|made| self.define(&class.name, made)),
            StatementKind::Declare { .. } => Ok(()),
        }
    }

    pub fn decorated(&mut self, function: &Definition, decorators: &[Term], span: Span) -> Outcome<ObjectId> {
        let values = self.values(decorators)?;
        let mut kernel = self.function(function, span)?;
        for (term, decorator) in decorators.iter().zip(values).rev() {
            kernel = self.decorate(&decorator, kernel).map_err(|error| self.placed(error, term.span))?;
        }
        Ok(kernel)
    }

    fn assign(&mut self, target: &Term, value: &Value) -> Outcome<()> {
        let assigned = match &target.kind {
            TermKind::Tuple(targets) | TermKind::List(targets) => self
                .unpack(value, targets.len())
                .and_then(|items| targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, &item))),
            TermKind::Name(name) if self.body.is_some() => self.assign_member(name, value.clone()),
            TermKind::Name(name) => self.define(name, value.clone()),
            _ => Ok(()),
        };
        assigned.map_err(|error| self.placed(error, target.span))
    }

    fn unpack(&mut self, value: &Value, count: usize) -> Outcome<Vec<Value>> {
        let items = match value {
            Value::Compound(Compound::Held { .. }, items) if !items.is_empty() => Some(items.to_vec()),
            _ if let Some(items) = value.as_sequence() => Some(items.to_vec()),
            Value::Type(Type::Tuple(items)) => Some(items.iter().cloned().map(Value::Type).collect()),
            // Only a kernel can tell the rows of an array, or the order of a set.
            _ => {
                self.enter(None, "_kernbox_unpacked", value)?;
                let names: String = (0..count).map(|position| format!("item{position}, ")).collect();
                let is_table = matches!(value, Value::Compound(Compound::Set | Compound::Dict, _));
                let sequence = if is_table { "[*_kernbox_unpacked]" } else { "_kernbox_unpacked" };
                let text = format!("def unpack():\n    ({names}) = {sequence}\n    return ({names})");
                match self.run(self.forwarder(TOP_LEVEL.into(), text)) {
                    Err(error) if error.code == "limit" => return Err(error),
                    unpacked => unpacked.ok().and_then(|items| items.as_sequence().map(<[_]>::to_vec)),
                }
            }
        };
        let wrong = || refusal(format!("the value does not have {}", counted(count, "item")), "give one name for each");
        items.filter(|items| items.len() == count).ok_or_else(wrong)
    }

    pub fn undefine(&mut self, name: &str) {
        self.globals.remove(name);
        self.outline.scopes.entry(None).or_default().remove(name);
    }

    pub fn define(&mut self, name: &str, value: Value) -> Outcome<()> {
        self.enter(None, name, &value)?;
        self.newly_bound.push(name.into());
        let position = self.globals.get(name).map_or(self.globals.len(), |(position, _)| *position);
        self.globals.insert(name.into(), (position, value));
        Ok(())
    }

    /// Tells the compiler of a global or a default. A value that kernels cannot use is refused where one tries.
    pub fn enter(&mut self, owner: Option<ObjectId>, name: &str, value: &Value) -> Outcome<()> {
        let binding = self.charged_binding(value)?;
        self.outline.define(owner, name.into(), binding);
        Ok(())
    }

    pub fn charged_binding(&mut self, value: &Value) -> Outcome<Result<Binding, Refusal>> {
        // There is a copy of these under each name.
        let is_text = matches!(value, Value::Constant(Constant::Str(_) | Constant::Bytes(_) | Constant::BigInt(_)));
        let is_copied =
            is_text || matches!(value, Value::Compound(Compound::Tuple, _) | Value::Type(_) | Value::Signature(_));
        self.charge(if is_copied { value.weight()? } else { 0 })?;
        Ok(self.binding(value))
    }

    fn binding(&mut self, value: &Value) -> Result<Binding, Refusal> {
        match value {
            Value::Compound(Compound::Tuple, items) => {
                items.iter().map(|item| self.binding(item)).collect::<Result<_, _>>().map(Binding::Tuple)
            }
            _ => value.fixed_binding().unwrap_or_else(|| self.embedder.input(value)),
        }
    }

    /// An undecorated function of this text.
    pub fn source(&self, name: Name, first_line: u32, text: String) -> FunctionSource {
        let (filename, text) = (self.source.filename.clone(), text.into());
        FunctionSource {
            name,
            filename,
            first_line,
            text,
            options: None,
            kind: FunctionKind::Plain,
            signatures: Vec::new(),
        }
    }

    pub fn forwarder(&self, name: Name, text: String) -> FunctionSource {
        FunctionSource { filename: FORWARDER_FILE.into(), ..self.source(name, FORWARDER_LINE, text) }
    }

    pub fn charge_for(&mut self, function: &FunctionSource) -> Outcome<()> {
        self.charge((FUNCTION_BYTES + 2 * function.text.len()) as u64)
    }

    /// The result of a function without parameters.
    pub fn run(&mut self, function: FunctionSource) -> Outcome<Value> {
        self.charge_for(&function)?;
        let function = FunctionSource { options: Some(Options::default()), ..function };
        self.embedder.compute(self.outline, function).and_then(|value| self.weighed(value))
    }

    pub fn function(&mut self, definition: &Definition, span: Span) -> Outcome<ObjectId> {
        if definition.parameters.len() > MAX_PARAMETERS {
            return Err(over_limit(format!("this exceeds the limit of {MAX_PARAMETERS} parameters"), "pass an array"));
        }
        let (mut parameters, mut names) = (Vec::new(), FxHashSet::default());
        for Parameter { name, kind, default } in &definition.parameters {
            // The parser compares names before they are normalised.
            if !names.insert(name) {
                return Err(refusal(format!("duplicate parameter name: '{name}'"), "rename the parameter"));
            }
            let default = default.as_ref().map(|default| self.value(default)).transpose()?;
            parameters.push(Parameter { name: name.clone(), kind: *kind, default });
        }
        let (first_line, text) = self.excerpt(span);
        let (source, documentation) =
            (self.source(definition.name.clone(), first_line, text), definition.documentation.clone());
        self.charge_for(&source)?;
        let (signatures, calling) = (Vec::new(), Calling::default());
        self.register(Kernel { source, parameters, documentation, written: None, signatures, calling })
    }

    /// The number of a new kernel or class.
    pub fn next_number(&self) -> Outcome<u64> {
        let too_many = || over_limit(format!("this exceeds the limit of {MAX_FUNCTIONS} functions"), "split the text");
        let count = self.kernels.len() + self.classes.len();
        (count < MAX_FUNCTIONS).then_some(count as u64).ok_or_else(too_many)
    }

    pub fn register(&mut self, kernel: Kernel) -> Outcome<ObjectId> {
        let number = self.next_number()?;
        self.charge(kernel.parameters.iter().map(|parameter| parameter.name.len() as u64).sum())?;
        let id = self.embedder.admit(&kernel, number)?;
        self.outline.declare(id, kernel.source.clone());
        for parameter in &kernel.parameters {
            parameter.default.iter().try_for_each(|default| self.enter(Some(id), &parameter.name, default))?;
        }
        if kernel.source.kind == FunctionKind::Elementwise {
            self.enter(Some(id), "_identity", kernel.calling.identity.as_ref().unwrap_or(&Value::NONE))?;
        }
        self.kernels.insert(id, kernel);
        Ok(id)
    }
}
