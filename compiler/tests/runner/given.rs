//! Compiles a function as a line such as `# given (float64[::1], int) without fuse` says.

use std::sync::atomic::AtomicBool;

use kernbox_compiler::outline::{Answers, NoRuntime, Outline, Text};
use kernbox_compiler::types::{ArrayType, DType, Layout, Number, Scalar, Type};
use kernbox_compiler::{Compiled, Diagnostic, Entry, FloatErrors, Request, Settings, optional_passes};
use wasmparser::{Validator, WasmFeatures};

pub type Outcome = Result<Compiled, Diagnostic>;

/// It fails if the case is badly written, or the module is not valid.
pub fn compile(text: &str, function: &str, given: &str) -> Result<Outcome, String> {
    let (types, rest) = given.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or("write `(types)`")?;
    let disabled_passes = match rest.split_whitespace().collect::<Vec<_>>()[..] {
        [] => Vec::new(),
        ["without", ref names @ ..] if names.iter().all(|name| optional_passes().contains(name)) => {
            names.iter().map(|&name| name.to_owned()).collect()
        }
        _ => return Err("only `without` and the names of optional passes can follow the types".into()),
    };
    let mut outline = Outline::default();
    let module = outline.read(&Text::new("case.py", text), &mut NoRuntime).map_err(|error| error.to_string())?;
    let &(_, function) = module.names.iter().find(|(name, _)| **name == *function).ok_or("this is in no function")?;
    let request = Request {
        function,
        entry: Entry::Call { signature: None },
        arguments: parse_types(types).ok_or("these types cannot be read")?,
        float_errors: FloatErrors::default(),
        numpy_release: 4,
        settings: Settings { disabled_passes, verify: true, keep_stages: true, ..Settings::default() },
    };
    let mut resolver = Answers { outline: &outline, is_abandoned: &AtomicBool::new(false) };
    let outcome = kernbox_compiler::compile(&request, &mut resolver);
    if let Ok(compiled) = &outcome {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        validator.validate_all(&compiled.wasm).map_err(|error| format!("the module is not valid: {error}"))?;
    }
    Ok(outcome)
}

fn parse_types(list: &str) -> Option<Vec<Type>> {
    let mut is_in_brackets = false;
    let separates = |character| {
        is_in_brackets = character == '[' || (is_in_brackets && character != ']');
        character == ',' && !is_in_brackets
    };
    list.split_terminator(separates).map(|word| parse_type(word.trim())).collect()
}

fn parse_type(word: &str) -> Option<Type> {
    let Some((dtype, axes)) = word.strip_suffix(']').and_then(|word| word.split_once('[')) else {
        return Some(Type::Scalar(match word {
            "bool" => Scalar::BOOL,
            "int" => Scalar::INT,
            "float" => Scalar::FLOAT,
            "complex" => Scalar::COMPLEX,
            _ => Scalar::numpy(Number::from_name(word)?),
        }));
    };
    let axes: Vec<_> = axes.split(", ").collect();
    let layout = match axes[..] {
        [.., "::1"] => Layout::C,
        ["::1", ..] => Layout::Fortran,
        _ => Layout::Any,
    };
    Some(Type::Array(ArrayType { dtype: DType::parse(dtype)?, rank: axes.len(), layout, writable: true }))
}
