//! The first line of an input, whose words say how to compile it: `# parallel float64/2F int32/1C int float32`.
//!
//! An array is its dtype, rank and layout. Words that mean nothing are ignored, so every line is a heading.

use kernbox_compiler::outline::{Kernel, ParameterKind};
use kernbox_compiler::types::{ArrayType, DType, Layout, Number, ObjectId, Scalar, Type};
use kernbox_compiler::{Dialect, Entry, FloatErrors, MemoryModel, Options, Overflow, Request, Settings};

pub struct Heading<'a> {
    words: Vec<&'a str>,
}

impl<'a> Heading<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { words: text.lines().next().unwrap_or_default().split(' ').collect() }
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    /// For a kernel that has no decorator.
    pub fn options(&self) -> Options {
        Options {
            fastmath: self.has("fastmath"),
            numpy_errors: self.has("numpy_errors"),
            overflow: match () {
                () if self.has("raise_on_overflow") => Overflow::Raise,
                () if self.has("numba") => Overflow::Wrap,
                () => Overflow::Stop,
            },
            parallel: self.has("parallel"),
            dialect: if self.has("numba") { Dialect::Numba } else { Dialect::Python },
            locals: Vec::new(),
        }
    }

    pub fn request(&self, function: ObjectId, kernel: &Kernel) -> Request {
        let typed = kernel.parameters.iter().zip(self.types()).map(|(parameter, ty)| match parameter.kind {
            ParameterKind::Rest => Type::Tuple([ty.clone(), ty].into()),
            _ => ty,
        });
        let mut arguments = typed.collect();
        let (entry, float_errors) = (self.entry(&mut arguments), self.float_errors());
        Request {
            function,
            entry,
            arguments,
            float_errors,
            numpy_release: 4,
            python_release: 14,
            settings: self.settings(),
        }
    }

    fn float_errors(&self) -> FloatErrors {
        FloatErrors { raised: if self.has("errstate") { 0xf } else { 0 }, handled: 0 }
    }

    fn settings(&self) -> Settings {
        let memory_model = if self.has("resident") { MemoryModel::Resident } else { MemoryModel::Borrowed };
        Settings { memory_model, verify: true, keep_stages: self.has("stages"), ..Settings::default() }
    }

    /// The heading's types, repeated as often as it takes.
    fn types(&self) -> impl Iterator<Item = Type> {
        let types: Vec<_> = self.words.iter().filter_map(|word| parse_type(word)).collect();
        if types.is_empty() { vec![Type::Scalar(Scalar::INT)] } else { types }.into_iter().cycle()
    }

    /// A ufunc's loop, if one is asked for and the arguments suit it. An elementwise loop gains its output.
    fn entry(&self, arguments: &mut Vec<Type>) -> Entry {
        let ranks = || arguments.iter().map(|ty| if let Type::Array(array) = ty { array.rank } else { 0 });
        if self.has("vectorize") && ranks().min() == Some(1) && ranks().max() == Some(1) {
            arguments.extend(self.types().nth(arguments.len()).filter(is_vector).or(Some(arguments[0].clone())));
            Entry::Elementwise { outputs: 1 }
        } else if self.has("guvectorize") && ranks().min() > Some(0) {
            Entry::Generalized
        } else {
            Entry::Call { signature: None }
        }
    }
}

fn is_vector(ty: &Type) -> bool {
    matches!(ty, Type::Array(ArrayType { rank: 1, .. }))
}

fn parse_type(word: &str) -> Option<Type> {
    let Some((dtype, form)) = word.split_once('/') else {
        return Some(Type::Scalar(match word {
            "None" => return Some(Type::NONE),
            "bool" => Scalar::BOOL,
            "int" => Scalar::INT,
            "float" => Scalar::FLOAT,
            "complex" => Scalar::COMPLEX,
            _ => Scalar::numpy(Number::from_name(word)?),
        }));
    };
    let rank = form.chars().next()?.to_digit(5)? as usize;
    let layout = match &form[1..] {
        "A" if rank > 0 => Layout::Any,
        "F" if rank > 1 => Layout::Fortran,
        "R" if rank > 1 => Layout::Rows,
        _ => Layout::C,
    };
    Some(Type::Array(ArrayType { dtype: DType::parse(dtype)?, rank, layout, writable: !form.ends_with('!') }))
}
