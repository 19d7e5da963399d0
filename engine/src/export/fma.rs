//! Frees a module of relaxed SIMD.
//!
//! Math functions rely on a fused multiply-add, for which Wasm has only `relaxed_madd`. Node 20 and Safari lack it, and
//! an engine may round it twice. So each one becomes a call, of the same length, to an exact routine. The loader puts
//! the instruction back where it finds that the engine fuses it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use kernbox_compiler::Watch;
use kernbox_compiler::types::{Number, Scalar, Type};
use wasm_encoder::{CodeSection, Function, FunctionSection, InstructionSink, Module, RawSection, TypeSection, ValType};
use wasmparser::{FunctionBody, Operator, Parser, Payload};

use crate::build::Compiler;
use crate::reading::read_literal;
use crate::{Argument, Environment};

/// The offset and the number of lanes of each `relaxed_madd`.
type Places = Vec<(usize, u8)>;
/// By the number of lanes, a module whose only function computes one lane, on words.
type Routines = BTreeMap<u8, &'static [u8]>;

/// The new module, and the places in it.
pub fn without_relaxed_simd(wasm: &[u8], environment: &Environment) -> Result<(Vec<u8>, Places)> {
    let places = places_in(wasm)?;
    let routines = places.iter().map(|&(_, lanes)| Ok((lanes, routine_for(lanes, environment)?)));
    with_calls(wasm, &places, &routines.collect::<Result<_>>()?)
}

fn routine_for(lanes: u8, environment: &Environment) -> Result<&'static [u8]> {
    static KNOWN: [OnceLock<Vec<u8>>; 2] = [OnceLock::new(), OnceLock::new()];
    let (known, name, number) =
        if lanes == 2 { (&KNOWN[0], "double", Number::Float64) } else { (&KNOWN[1], "single", Number::Float32) };
    if let Some(wasm) = known.get() {
        return Ok(wasm);
    }
    let mut text = read_literal(include_str!("software_fma.py"), environment)?;
    let &(_, function) =
        text.module.names.iter().find(|(known, _)| **known == *name).context("it has no such routine")?;
    let operands = vec![Argument { name: None, ty: Type::Scalar(Scalar::numpy(number)) }; 3];
    let build = text.call(function, &operands, &Compiler::new(environment, Watch::default()))?;
    Ok(known.get_or_init(|| build.compiled.wasm))
}

pub fn bodies(wasm: &[u8]) -> Result<Vec<FunctionBody<'_>>> {
    let body = |payload| if let Payload::CodeSectionEntry(body) = payload { Some(body) } else { None };
    Parser::new(0).parse_all(wasm).filter_map(|payload| payload.map(body).transpose()).map(|body| Ok(body?)).collect()
}

fn places_in(wasm: &[u8]) -> Result<Places> {
    let mut places = Places::new();
    for body in bodies(wasm)? {
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            match operator? {
                (Operator::F64x2RelaxedMadd, offset) => places.push((offset, 2)),
                (Operator::F32x4RelaxedMadd, offset) => places.push((offset, 4)),
                _ => {}
            }
        }
    }
    Ok(places)
}

/// Each routine adds two functions: itself, and one that calls it on each lane.
fn with_calls(wasm: &[u8], places: &Places, routines: &Routines) -> Result<(Vec<u8>, Places)> {
    let (mut module, mut types, mut function_count, mut shift) = (Module::new(), TypeSection::new(), 0, 0);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        match payload {
            Payload::ImportSection(imports) => {
                function_count += imports.into_imports().count() as u32;
                module.section(&RawSection { id, data: &wasm[range] });
            }
            Payload::TypeSection(old) if !routines.is_empty() => {
                for ty in old.into_iter_err_on_gc_types() {
                    let ty = ty?;
                    types.ty().function(value_types(ty.params())?, value_types(ty.results())?);
                }
                [ValType::I64, ValType::V128].into_iter().for_each(|ty| types.ty().function([ty; 3], [ty]));
                module.section(&types);
            }
            Payload::FunctionSection(old) => {
                function_count += old.count();
                let mut functions = FunctionSection::new();
                old.into_iter().try_for_each(|ty| ty.map(|ty| _ = functions.function(ty)))?;
                routines.keys().for_each(|_| _ = functions.function(types.len() - 2).function(types.len() - 1));
                module.section(&functions);
            }
            Payload::CodeSectionStart { .. } => {
                let (code, added_bytes) = code_with_calls(wasm, places, routines, function_count)?;
                shift = module.section(&code).len() - added_bytes - range.end;
            }
            _ => _ = module.section(&RawSection { id, data: &wasm[range] }),
        }
    }
    Ok((module.finish(), places.iter().map(|&(offset, lanes)| (offset + shift, lanes)).collect()))
}

/// The section, and how many bytes follow the old functions in it.
fn code_with_calls(
    wasm: &[u8],
    places: &Places,
    routines: &Routines,
    function_count: u32,
) -> Result<(CodeSection, usize)> {
    let numbered = || routines.iter().zip((function_count..).step_by(2));
    let (mut code, mut patched) = (CodeSection::new(), wasm.to_vec());
    for ((&lanes, _), index) in numbered() {
        let mut call = Vec::new();
        InstructionSink::new(&mut call).call(index + 1).nop();
        ensure!(call.len() <= 4, "a module with more than 16,000 functions cannot be exported");
        // `relaxed_madd` has three bytes, so the `nop` is kept only after a short call.
        for &(offset, _) in places.iter().filter(|place| place.1 == lanes) {
            patched[offset..offset + 3].copy_from_slice(&call[..3]);
        }
    }
    bodies(wasm)?.iter().for_each(|body| _ = code.raw(&patched[body.range()]));
    let old_bytes = code.byte_len();
    for ((&lanes, routine), index) in numbered() {
        let [body] = &bodies(routine)?[..] else { bail!("the routine must stand alone") };
        code.raw(body.as_bytes()).function(&on_each_lane(lanes, index));
    }
    let added_bytes = code.byte_len() - old_bytes;
    Ok((code, added_bytes))
}

fn on_each_lane(lanes: u8, routine: u32) -> Function {
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.local_get(0);
    for lane in 0..lanes {
        if lanes == 2 {
            (0..3).for_each(|operand| _ = code.local_get(operand).i64x2_extract_lane(lane));
            code.call(routine).i64x2_replace_lane(lane);
        } else {
            (0..3).for_each(|operand| _ = code.local_get(operand).i32x4_extract_lane(lane).i64_extend_i32_u());
            code.call(routine).i32_wrap_i64().i32x4_replace_lane(lane);
        }
    }
    code.end();
    function
}

pub fn value_types(types: &[wasmparser::ValType]) -> Result<Vec<ValType>> {
    let converted = types.iter().map(|ty| match ty {
        wasmparser::ValType::I32 => Ok(ValType::I32),
        wasmparser::ValType::I64 => Ok(ValType::I64),
        wasmparser::ValType::F32 => Ok(ValType::F32),
        wasmparser::ValType::F64 => Ok(ValType::F64),
        wasmparser::ValType::V128 => Ok(ValType::V128),
        wasmparser::ValType::Ref(_) => bail!("a module may not use references"),
    });
    converted.collect()
}
