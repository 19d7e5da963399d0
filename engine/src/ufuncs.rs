//! The entry of a ufunc or a gufunc. It casts the inputs to the loop that NumPy would choose, and makes the outputs.

use kernbox_compiler::outline::{Kernel, read_layout};
use kernbox_compiler::types::{ArrayType, Constant, DType, Kind, Layout, Name, Number, ObjectId, Scalar, Type};
use kernbox_compiler::{Binding, Entry, FunctionKind};

use crate::build::{Build, Compiler, TARGET, forwarder, numbered};
use crate::descriptions::{item_types, library_class};
use crate::{Outcome, Text, counted, refusal};

/// The text's own globals may hide any other name.
const IMPORTS: &str = "from numpy import asarray, broadcast_shapes, copyto, zeros";

struct Operand {
    dtype: DType,
    rank: usize,
    /// Python's own numbers adapt to the other operands (NEP 50).
    is_weak: bool,
}

/// Arrays for the types of one element. Any other types stay.
pub fn as_operands(types: &[Type]) -> Vec<Type> {
    let array = |ty| Some(Type::Array(ArrayType { dtype: dtype_of(ty)?, rank: 1, layout: Layout::C, writable: true }));
    let has_array = types.iter().any(|ty| matches!(ty, Type::Array(_)));
    types.iter().map(|ty| array(ty).filter(|_| !has_array).unwrap_or_else(|| ty.clone())).collect()
}

fn dtype_of(ty: &Type) -> Option<DType> {
    match ty {
        Type::Scalar(scalar) => Some(DType::Number(scalar.number)),
        Type::Array(ArrayType { dtype, .. }) | Type::Constant(Constant::DType(dtype)) => Some(dtype.native().clone()),
        Type::Object(object) => object.fields.iter().find_map(|(name, ty)| dtype_of(ty).filter(|_| **name == *"dtype")),
        _ => None,
    }
}

/// A list or a tuple stands for the array that it would make.
fn operand(ty: &Type) -> Option<Operand> {
    let items = match ty {
        Type::Tuple(items) => items.iter().collect(),
        Type::Object(object) if library_class(ty) == Some("builtins.list") => item_types(object),
        Type::Never => return Some(Operand { dtype: DType::Number(Number::Float64), rank: 0, is_weak: false }),
        _ => {
            let is_weak = matches!(ty, Type::Scalar(scalar) if scalar.python && scalar.kind() != Kind::Bool);
            let rank = if let Type::Array(array) = ty { array.rank } else { 0 };
            return Some(Operand { dtype: dtype_of(ty)?, rank, is_weak });
        }
    };
    let parts = items.into_iter().flat_map(Type::members).map(operand).collect::<Option<Vec<_>>>()?;
    let numbers = parts.iter().map(|part| part.dtype.number()).collect::<Option<Vec<_>>>()?;
    let dtype = DType::Number(numbers.into_iter().reduce(Number::promote).unwrap_or(Number::Float64));
    Some(Operand { dtype, rank: 1 + parts.first().map_or(0, |part| part.rank), is_weak: false })
}

/// The dtypes of the loops to try, best first. A declared loop has those of a gufunc's outputs too.
fn loops(kernel: &Kernel, inputs: &[Operand]) -> Outcome<Vec<Vec<DType>>> {
    let own: Vec<_> = inputs.iter().map(|it| it.dtype.clone()).collect();
    let strong = inputs.iter().filter(|it| !it.is_weak).filter_map(|it| it.dtype.number()).reduce(Number::promote);
    if kernel.signatures.is_empty() {
        let adapted = inputs.iter().map(|it| match it.dtype.number().filter(|_| it.is_weak).zip(strong) {
            Some((weak, strong)) => DType::Number(Scalar::numpy(strong).promote(Scalar::of_kind(weak.kind())).number),
            None => it.dtype.clone(),
        });
        // A Python int becomes a float beside floats, unless the kernel counts or indexes with it.
        let mut choices = vec![adapted.collect(), own];
        choices.dedup();
        return Ok(choices);
    }
    let fits = |(given, wanted): (&Operand, &DType)| match given.dtype.number().zip(wanted.number()) {
        Some((source, target)) => {
            let adapts = given.is_weak && strong.is_some_and(|strong| source.kind() <= strong.kind());
            (adapts && source.kind() <= target.kind()) || source.casts_safely_to(target)
        }
        None => given.dtype.code() == wanted.code() && given.dtype.size() <= wanted.size(),
    };
    let dtypes = |types: &[Type]| types.iter().map(dtype_of).collect::<Option<Vec<_>>>();
    let declared: Vec<_> = kernel.signatures.iter().filter_map(|signature| dtypes(&signature.arguments)).collect();
    let exact = declared.iter().find(|each| each.starts_with(&own));
    let chosen = exact.or_else(|| declared.iter().find(|each| inputs.iter().zip(*each).all(fits)));
    chosen.map(|chosen| vec![chosen.clone()]).ok_or_else(|| {
        let listed =
            |dtypes: &[DType]| format!("({})", dtypes.iter().map(DType::to_string).collect::<Vec<_>>().join(", "));
        let offered = declared.iter().map(|each| listed(&each[..own.len()])).collect::<Vec<_>>().join(" or ");
        let message = format!("`{}` has no signature for {}", kernel.source.name, listed(&own));
        refusal(message, format!("convert the arguments, or add a signature; it takes {offered}"))
    })
}

/// `given` has the inputs, then any outputs, and then the keywords, which start at `positional`.
pub(crate) fn build(
    text: &mut Text,
    function: ObjectId,
    kernel: &Kernel,
    (given, positional): (Vec<(Name, Type)>, usize),
    compiler: &Compiler,
) -> Outcome<Build> {
    let name = &kernel.source.name;
    let count = match &kernel.source.kind {
        FunctionKind::Generalized { inputs, .. } => inputs.len(),
        _ => kernel.parameters.len(),
    };
    if positional < count {
        let message = format!("{name}() takes {}, but was given {positional}", counted(count, "input"));
        return Err(refusal(message, "give a value for each"));
    }
    let unfit = |ty| refusal(format!("the operands of a ufunc are scalars and arrays, unlike {ty}"), "pass an array");
    let operands = given[..positional].iter().map(|(_, ty)| operand(ty).ok_or_else(|| unfit(ty)));
    let operands = operands.collect::<Outcome<Vec<_>>>()?;
    let keywords = given.iter().enumerate().skip(positional).map(|(at, (name, _))| format!(", {name}=_{at}"));
    let keywords: String = keywords.collect();
    let mut first_refusal = None;
    for dtypes in loops(kernel, &operands[..count])? {
        let mut entry =
            Writer { text, compiler, lines: vec![format!("def entry({}):", numbered(given.len())), IMPORTS.into()] };
        for (at, (operand, dtype)) in operands.iter().zip(&dtypes[..count]).enumerate() {
            match (&given[at].1, dtype) {
                (Type::Scalar(_), DType::Number(number)) if operand.is_weak || operand.dtype != *dtype => {
                    entry.lines.extend([
                        format!("from numpy import {number} as _class{at}"),
                        format!("_{at} = _class{at}(_{at})"),
                    ]);
                }
                (ty, _) if operand.dtype != *dtype || dtype_of(ty).is_none() => {
                    let dtype = entry.global(dtype);
                    entry.lines.push(format!("_{at} = asarray(_{at}).astype({dtype})"));
                }
                _ => {}
            }
        }
        let written = match kernel.source.kind {
            FunctionKind::Generalized { .. } => entry.call_generalized(function, kernel, &operands, dtypes, &keywords),
            _ => Ok(format!("return {TARGET}({}{keywords})", numbered(positional))),
        };
        let lines = entry.lines;
        let built = written.and_then(|last| {
            let source = forwarder(name.clone(), &format!("{}\n    {last}", lines.join("\n    ")), None);
            compiler.function(&mut text.outline, source, given.clone())
        });
        match built {
            Ok(build) => return Ok(build),
            Err(refused) => _ = first_refusal.get_or_insert(refused),
        }
    }
    Err(first_refusal.expect("there is always a loop to try"))
}

struct Writer<'a> {
    text: &'a mut Text,
    compiler: &'a Compiler<'a>,
    lines: Vec<String>,
}

impl Writer<'_> {
    fn constant(&mut self, name: String, constant: Constant) -> String {
        self.text.outline.define(None, name[..].into(), Ok(Binding::Constant(constant)));
        name
    }

    /// A name for use in the next line.
    fn global(&mut self, dtype: &DType) -> String {
        self.constant(format!("_kernbox_dtype{}", self.lines.len()), Constant::DType(dtype.clone()))
    }

    /// Writes all but the last line, which it returns.
    fn call_generalized(
        &mut self,
        function: ObjectId,
        kernel: &Kernel,
        operands: &[Operand],
        mut dtypes: Vec<DType>,
        keywords: &str,
    ) -> Outcome<String> {
        let name = &kernel.source.name;
        let (inputs, outputs) = read_layout(kernel.calling.layout.as_deref().unwrap_or_default(), true)?;
        let (count, total) = (inputs.len(), inputs.len() + outputs.len());
        let call = format!("{TARGET}({}{keywords})", numbered(total));
        if operands.len() == total {
            let converted: Vec<_> = (count..dtypes.len()).filter(|&at| dtypes[at] != operands[at].dtype).collect();
            for at in &converted {
                let dtype = self.global(&dtypes[*at]);
                self.lines.push(format!("given{at}, _{at} = _{at}, _{at}.astype({dtype})"));
            }
            self.lines.push(call);
            self.lines.extend(converted.iter().map(|at| format!("copyto(given{at}, _{at}); _{at} = given{at}")));
            return Ok(format!("return {}", (count..total).map(|at| format!("_{at}")).collect::<Vec<_>>().join(", ")));
        } else if operands.len() != count || !keywords.is_empty() {
            return Err(refusal(
                format!("here {name}() takes all of its outputs or none, by position"),
                "pass them so",
            ));
        }
        let (mut loops, mut sizes) = (String::new(), Vec::new());
        for (at, (core, operand)) in inputs.iter().zip(operands).enumerate() {
            let Some(outer) = operand.rank.checked_sub(core.len()) else {
                let (parameter, core) = (&kernel.parameters[at].name, core.join(", "));
                let message = format!("{name}() argument `{parameter}` has too few dimensions for ({core})");
                return Err(refusal(message, "pass an array with more"));
            };
            loops += &format!("asarray(_{at}).shape[:{outer}], ");
            sizes.extend(core.iter().zip(outer..).map(|(name, axis)| (name, format!("asarray(_{at}).shape[{axis}]"))));
        }
        let size_of = |wanted: &Name| sizes.iter().find(|(name, _)| *name == wanted).map(|(_, size)| size.clone());
        if let Some(id) = kernel.calling.sizes {
            let parameters = self.text.module.kernels[&id].parameters.iter();
            let passed: String =
                parameters.filter_map(|it| Some(format!("{}={}, ", it.name, size_of(&it.name)?))).collect();
            let function = self.constant("_kernbox_sizes".into(), Constant::Function(id));
            self.lines.push(format!("sizes = {function}({passed})"));
        }
        if dtypes.len() == count {
            dtypes.extend(self.natural_outputs(function, kernel, &dtypes)?);
        }
        for (core, at) in outputs.iter().zip(count..) {
            let size = |dimension: &Name| match size_of(dimension) {
                _ if dimension.parse::<u32>().is_ok() => Ok(format!("{dimension}, ")),
                Some(size) => Ok(format!("{size}, ")),
                None if kernel.calling.sizes.is_some() => Ok(format!("sizes['{dimension}'], ")),
                None => Err(refusal(
                    format!("no input of {name}() gives the size of core dimension `{dimension}`"),
                    format!(
                        "pass the outputs, or give `guvectorize` the option `sizes=lambda ...: {{'{dimension}': ...}}`"
                    ),
                )),
            };
            let (core, dtype) = (core.iter().map(size).collect::<Outcome<String>>()?, self.global(&dtypes[at]));
            self.lines.push(format!("_{at} = zeros(broadcast_shapes({loops}) + ({core}), {dtype})"));
        }
        self.lines.push(call);
        let has_loop = inputs.iter().zip(operands).any(|(core, operand)| operand.rank > core.len());
        let result = |(core, at): (&Vec<Name>, usize)| {
            format!("_{at}{}", if has_loop || !core.is_empty() { "" } else { "[()]" })
        };
        Ok(format!("return {}", outputs.iter().zip(count..).map(result).collect::<Vec<_>>().join(", ")))
    }

    /// Starts from the narrowest dtype and widens it, since what is stored may depend on what was stored.
    fn natural_outputs(&self, function: ObjectId, kernel: &Kernel, inputs: &[DType]) -> Outcome<Vec<DType>> {
        let FunctionKind::Generalized { inputs: cores, outputs } = &kernel.source.kind else { return Ok(Vec::new()) };
        let ranks = || cores.iter().map(Vec::len).chain(outputs.iter().map(|core| core.len().max(1)));
        let widened = |start: &DType| {
            let (mut dtypes, mut tried) = (vec![start.clone(); outputs.len()], Vec::new());
            while !tried.contains(&dtypes) {
                let types = inputs.iter().chain(&dtypes).zip(ranks()).map(|(dtype, rank)| {
                    let layout = if rank == 0 { Layout::C } else { Layout::Rows };
                    Type::Array(ArrayType { dtype: dtype.clone(), rank: rank + 1, layout, writable: true })
                });
                let inference =
                    self.compiler.infer(&self.text.outline, function, Entry::Generalized, types.collect())?;
                let stored = inference.stored.into_iter().skip(inputs.len());
                tried.push(std::mem::replace(&mut dtypes, stored.map(|it| it.unwrap_or(inputs[0].clone())).collect()));
            }
            Ok(dtypes)
        };
        // A body such as `out /= count` does not compile for the narrower ones.
        let wider = [Scalar::INT, Scalar::FLOAT, Scalar::COMPLEX]
            .map(|weak| inputs[0].number().map(|number| DType::Number(Scalar::numpy(number).promote(weak).number)));
        widened(&DType::Number(Number::Bool))
            .or_else(|_| widened(&inputs[0]))
            .or_else(|refused| wider.iter().flatten().find_map(|start| widened(start).ok()).ok_or(refused))
    }
}
