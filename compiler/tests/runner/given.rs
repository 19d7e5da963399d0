//! Compiles a function as a line such as `# given (float64[::1], int) without fuse` says.

use std::cell::Cell;
use std::rc::Rc;

use kernbox_compiler::outline::{NoRuntime, Outline, Text};
use kernbox_compiler::types::{ArrayType, DType, Layout, Number, Scalar, Type};
use kernbox_compiler::{
    Compiled, Diagnostic, Entry, FloatErrors, MemoryModel, Request, Settings, Watch, optional_passes,
};
use wasmparser::{Validator, WasmFeatures};

pub type Outcome = Result<Compiled, Diagnostic>;

/// It fails if the case is badly written, or the module is not valid.
pub fn compile(text: &str, function: &str, given: &str) -> Result<Outcome, String> {
    let (types, rest) = given.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or("write `(types)`")?;
    let (mut settings, mut is_stopped) = (Settings { verify: true, keep_stages: true, ..Settings::default() }, false);
    match rest.split_whitespace().collect::<Vec<_>>()[..] {
        [] => {}
        ["resident"] => settings.memory_model = MemoryModel::Resident,
        ["stopped"] => is_stopped = true,
        ["without", ref names @ ..] if names.iter().all(|name| optional_passes().contains(name)) => {
            settings.disabled_passes = names.iter().map(|&name| name.to_owned()).collect();
        }
        _ => return Err("only `resident`, `stopped`, or `without` and optional passes can follow the types".into()),
    }
    let (outline, request) = request(text, function, types, settings)?;
    let watch = if is_stopped { stopping_after_lowering(&request, &outline) } else { Watch::default() };
    let outcome = kernbox_compiler::compile(&request, &mut &outline, watch);
    if let Ok(compiled) = &outcome {
        let mut validator = Validator::new_with_features(WasmFeatures::all());
        validator.validate_all(&compiled.wasm).map_err(|error| format!("the module is not valid: {error}"))?;
    }
    Ok(outcome)
}

pub fn request(text: &str, function: &str, types: &str, settings: Settings) -> Result<(Outline, Request), String> {
    let mut outline = Outline::default();
    let module = outline.read(&Text::new("case.py", text), &mut NoRuntime).map_err(|error| error.to_string())?;
    let &(_, function) = module.names.iter().find(|(name, _)| **name == *function).ok_or("this is in no function")?;
    let request = Request {
        function,
        entry: Entry::Call { signature: None },
        arguments: parse_types(types).ok_or("these types cannot be read")?,
        float_errors: FloatErrors::default(),
        numpy_release: 4,
        python_release: 11,
        settings,
    };
    Ok((outline, request))
}

/// Lets as many questions pass as lowering alone asks.
fn stopping_after_lowering(request: &Request, mut outline: &Outline) -> Watch {
    let passing = Rc::new(Cell::new(0u32));
    let asked = passing.clone();
    _ = kernbox_compiler::infer(request, &mut outline, Watch::new(move || asked.replace(asked.get() + 1) == u32::MAX));
    Watch::new(move || passing.replace(passing.get().saturating_sub(1)) == 0)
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
