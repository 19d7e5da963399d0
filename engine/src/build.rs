//! Chooses the function that a call starts in, and compiles it.

use std::ops::Range;
use std::sync::Arc;

use kernbox_compiler::outline::{FORWARDER_FILE, FORWARDER_LINE, Kernel, Module, Outline, ParameterKind};
use kernbox_compiler::types::{Constant, Name, ObjectId, Type};
use kernbox_compiler::{
    Binding, Compiled, Diagnostic, Entry, FloatErrors, FunctionKind, FunctionSource, Inference, MemoryModel, Options,
    Request, Settings, Watch,
};

use crate::{Environment, Outcome, counted, refusal, ufuncs};

/// The function that we write. It is odd, unlike an address, and beyond the numbers of a text's functions.
const OURS: ObjectId = ObjectId((1 << 40) + 1);
/// The global by which that function knows the user's.
pub const TARGET: &str = "_kernbox_target";

/// A text that has been read.
pub struct Text {
    pub outline: Outline,
    pub module: Arc<Module>,
}

#[derive(Clone)]
pub struct Argument {
    /// Without one it goes by position.
    pub name: Option<Name>,
    pub ty: Type,
}

pub struct Build {
    pub compiled: Compiled,
    pub(crate) name: Name,
    /// Those of the module.
    pub(crate) parameters: Vec<(Name, Type)>,
    /// That of the `def`, which stands for the code that we have put around the function.
    pub(crate) line: u32,
    /// The seconds and the bytes to which its decorator limits a call.
    pub(crate) limits: (Option<f64>, Option<u64>),
    /// The ids of the globals whose values come with each call.
    pub(crate) given: Range<u32>,
}

#[derive(Clone)]
pub(crate) struct Compiler<'a> {
    pub environment: &'a Environment,
    pub settings: Settings,
    /// The modes of `np.errstate` around the call.
    pub float_errors: FloatErrors,
    pub watch: Watch,
}

impl<'a> Compiler<'a> {
    pub fn new(environment: &'a Environment, watch: Watch) -> Self {
        let settings = Settings { memory_model: MemoryModel::Resident, portable: true, ..Settings::default() };
        Self { environment, watch, settings, float_errors: FloatErrors::default() }
    }

    /// For code that nobody will look at.
    pub fn quick(&self) -> Self {
        Self::new(self.environment, self.watch.clone())
    }

    fn request(&self, function: ObjectId, entry: Entry, arguments: Vec<Type>) -> Request {
        let &Environment { numpy_release, python_release, .. } = self.environment;
        let (settings, float_errors) = (self.settings.clone(), self.float_errors);
        Request { function, entry, arguments, float_errors, numpy_release, python_release, settings }
    }

    pub fn infer(&self, outline: &Outline, function: ObjectId, entry: Entry, types: Vec<Type>) -> Outcome<Inference> {
        kernbox_compiler::infer(&self.request(function, entry, types), &mut &*outline, self.watch.clone())
    }

    fn compile(&self, outline: &Outline, id: ObjectId, name: Name, parameters: Vec<(Name, Type)>) -> Outcome<Build> {
        let types = parameters.iter().map(|(_, ty)| ty.clone()).collect();
        let request = self.request(id, Entry::Call { signature: None }, types);
        let compiled = kernbox_compiler::compile(&request, &mut &*outline, self.watch.clone())?;
        Ok(Build { compiled, name, parameters, line: 1, limits: (None, None), given: 0..0 })
    }

    /// A function that is not the text's, but sees its globals.
    pub fn function(&self, outline: &mut Outline, source: FunctionSource, given: Vec<(Name, Type)>) -> Outcome<Build> {
        let name = source.name.clone();
        outline.declare(OURS, source);
        self.compile(outline, OURS, name, given)
    }
}

pub(crate) fn forwarder(name: Name, text: &str, options: Option<Options>) -> FunctionSource {
    FunctionSource {
        name,
        filename: FORWARDER_FILE.into(),
        first_line: FORWARDER_LINE,
        text: text.into(),
        options: Some(Options { locals: Vec::new(), ..options.unwrap_or_default() }),
        kind: FunctionKind::Plain,
        signatures: Vec::new(),
    }
}

impl Text {
    /// For a type for each parameter, in which last ones whose default is None may be left out. Those of a ufunc are its
    /// whole operands, or else all the types of one element.
    pub fn build(&mut self, function: ObjectId, types: &[Type], environment: &Environment) -> Outcome<Build> {
        let kernel = self.kernel(function)?;
        let mut types = types.to_vec();
        if kernel.source.kind == FunctionKind::Elementwise {
            types = ufuncs::as_operands(&types[..types.len().min(kernel.parameters.len())]);
        }
        let omitted = kernel.parameters.get(types.len()..).unwrap_or_default();
        let is_none = |value| matches!(value, &kernbox_compiler::outline::Value::Constant(Constant::None));
        if omitted.iter().all(|parameter| parameter.default.as_ref().is_some_and(is_none)) {
            types.extend(omitted.iter().map(|_| Type::NONE));
        }
        let has_inputs =
            matches!(&kernel.source.kind, FunctionKind::Generalized { inputs, .. } if inputs.len() == types.len());
        if types.len() != kernel.parameters.len() && !has_inputs {
            let (name, count) = (&kernel.source.name, counted(kernel.parameters.len(), "parameter"));
            return Err(refusal(format!("`{name}` has {count}, not {}", types.len()), "give a type for each"));
        }
        let arguments =
            kernel.parameters.iter().zip(types).map(|(it, ty)| Argument { name: Some(it.name.clone()), ty });
        let mut compiler = Compiler::new(environment, Watch::default());
        compiler.settings.keep_stages = true;
        self.call(function, &arguments.collect::<Vec<_>>(), &compiler)
    }

    fn kernel(&self, function: ObjectId) -> Outcome<Kernel> {
        self.module
            .kernels
            .get(&function)
            .cloned()
            .ok_or_else(|| refusal("this is no function of the text", "name one"))
    }

    pub(crate) fn call(&mut self, function: ObjectId, arguments: &[Argument], compiler: &Compiler) -> Outcome<Build> {
        let kernel = self.kernel(function)?;
        let written = self.kernel(kernel.written.unwrap_or(function))?.source;
        let above = written.text.lines().position(|line| line.trim_start().starts_with("def ")).unwrap_or(0);
        let line = if written.first_line < FORWARDER_LINE { written.first_line + above as u32 } else { 1 };

        // An argument that is named as the parameter at its place needs no keyword.
        let is_in_place = |(at, argument): &(usize, &Argument)| match (&argument.name, kernel.parameters.get(*at)) {
            (Some(name), Some(parameter)) => *name == parameter.name,
            (name, _) => name.is_none(),
        };
        let in_place = arguments.iter().enumerate().take_while(is_in_place).count();
        let name_at = |at: usize| {
            let own = kernel.parameters.get(at).filter(|it| is_positional(it.kind)).map(|it| it.name.clone());
            arguments[at].name.clone().or(own).unwrap_or_else(|| format!("argument{}", at + 1).into())
        };
        let given: Vec<_> = arguments.iter().enumerate().map(|(at, it)| (name_at(at), it.ty.clone())).collect();
        let is_whole = (in_place, in_place) == (arguments.len(), kernel.parameters.len())
            && arguments.iter().zip(&kernel.parameters).all(|(it, own)| it.name.is_some() || is_positional(own.kind));

        self.outline.define(None, TARGET.into(), Ok(Binding::Constant(Constant::Function(function))));
        let name = kernel.source.name.clone();
        let built = if kernel.source.kind != FunctionKind::Plain {
            ufuncs::build(self, function, &kernel, (given, in_place), compiler)
        } else if is_whole {
            compiler.compile(&self.outline, function, name, given)
        } else {
            let passed = arguments.iter().enumerate().map(|(at, argument)| {
                let kind = kernel.parameters.get(at).filter(|_| at < in_place).map(|parameter| parameter.kind);
                match (&argument.name, kind) {
                    (Some(_), Some(ParameterKind::Rest)) => format!("*_{at}"),
                    (Some(name), None | Some(ParameterKind::KeywordOnly)) => format!("{name}=_{at}"),
                    _ => format!("_{at}"),
                }
            });
            let text = format!("lambda {}: {TARGET}({})", numbered(given.len()), passed.collect::<Vec<_>>().join(", "));
            compiler.function(&mut self.outline, forwarder(name, &text, kernel.source.options.clone()), given)
        };
        let limits = (kernel.calling.timeout, kernel.calling.memory);
        built.map(|build| Build { line, limits, ..build }).map_err(without_our_frames)
    }
}

fn is_positional(kind: ParameterKind) -> bool {
    matches!(kind, ParameterKind::PositionalOnly | ParameterKind::Ordinary)
}

/// The parameters of a function of ours.
pub(crate) fn numbered(count: usize) -> String {
    (0..count).map(|at| format!("_{at}")).collect::<Vec<_>>().join(", ")
}

pub(crate) fn without_our_frames(mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.trace.retain(|place| *place.filename != *FORWARDER_FILE);
    diagnostic
}
