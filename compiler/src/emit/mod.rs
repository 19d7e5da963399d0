//! Writes the IR as a Wasm module. Only this folder sees wasm-encoder.

mod bases;
mod branches;
mod control;
mod function;
mod memory;
mod polling;
mod rust;
mod scalar;
mod slots;
mod vector;
mod windows;

use std::collections::BTreeMap;

use wasm_encoder::{
    BranchHints, CodeSection, ConstExpr, EntityType, ExportKind, ExportSection, FunctionSection, GlobalSection,
    GlobalType, ImportSection, MemorySection, MemoryType, NameMap, NameSection, TypeSection, ValType,
};

use self::function::Emitted;
pub use self::rust::math_as_rust;
use self::slots::Slots;
pub use self::vector::has_vector_form;
use self::windows::Windows;
use crate::abi::{self, Import};
use crate::ir::{FunctionId, Instruction, Kind, Module, Primitive, Ty, walk};
use crate::{Compiled, Memory, MemoryModel, Settings};

/// What a Wasm global is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Global {
    Fuel,
    /// Negative from a poll within a container until the next pause.
    OwedPause,
    Serial,
    Input(u32),
    /// The address of a slot's buffer, in a resident module.
    Base(u32),
    /// Holds a local of this type during a poll.
    Parking(ValType, usize),
    /// Only ever set, so that a value of this type is computed at that point.
    Pin(ValType),
}

/// What the functions of one module share.
struct Linkage {
    is_resident: bool,
    imports: Vec<Import>,
    functions: Vec<FunctionId>,
    globals: BTreeMap<Global, (u32, ValType)>,
    slots: Slots,
    windows: Windows,
}

fn value_type(ty: Ty) -> ValType {
    match ty.primitive {
        _ if ty.is_vector() => ValType::V128,
        Primitive::F32 => ValType::F32,
        Primitive::F64 => ValType::F64,
        Primitive::I64 | Primitive::U64 | Primitive::Buffer => ValType::I64,
        _ => ValType::I32,
    }
}

impl Linkage {
    fn new(module: &Module, model: MemoryModel, has_read_only_data: bool) -> Self {
        let is_resident = model == MemoryModel::Resident;
        let mut functions = Vec::from_iter([FunctionId(0)].into_iter().chain(module.task).chain(module.resume));
        let mut needed = Vec::new();
        let mut next = 0;
        while let Some(function) = functions.get(next).map(|id| &module.functions[id.0]) {
            next += 1;
            walk(&function.body, &mut |instruction: &Instruction| match &instruction.kind {
                Kind::Call(callee) => {
                    needed.extend((!module.functions[callee.0].pure).then_some(Import::Poll));
                    functions.extend((!functions.contains(callee)).then_some(*callee));
                }
                Kind::Loop(_) if !function.pure => needed.push(Import::Poll),
                Kind::Runtime(import) => needed.push(*import),
                Kind::Routine(..) if control::is_short_routine(instruction) => needed.push(Import::ShortRoutine),
                Kind::Routine(..) => needed.extend([Import::Push, Import::Routine, Import::Pop]),
                Kind::Index(_) | Kind::Check(_) | Kind::Raise(_) => {
                    needed.extend(
                        [Import::Fail].into_iter().chain((instruction.arguments.len() > 2).then_some(Import::Push)),
                    );
                }
                _ => {}
            });
        }
        needed.retain(|&import| !is_resident || import != Import::Poll);
        needed.extend((module.shares_objects && needed.contains(&Import::Poll)).then_some(Import::Pause));
        let slots = Slots::new(module, &functions, has_read_only_data && !is_resident);
        needed.extend(slots.memories.contains(&Memory::Dynamic).then_some(Import::Bind));
        let imports = Import::ALL.into_iter().filter(|import| needed.contains(import)).collect();
        Self {
            is_resident,
            imports,
            functions,
            globals: BTreeMap::new(),
            windows: Windows::new(&slots.memories),
            slots,
        }
    }

    fn import_index(&self, import: Import) -> u32 {
        self.imports.iter().position(|&known| known == import).expect("every import in use was listed") as u32
    }

    fn function_index(&self, function: FunctionId) -> u32 {
        (self.imports.len()
            + self.functions.iter().position(|&known| known == function).expect("every callee was listed"))
            as u32
    }

    fn global(&mut self, global: Global, ty: ValType) -> u32 {
        let next = self.globals.len() as u32;
        self.globals.entry(global).or_insert((next, ty)).0
    }
}

/// Fills in `wasm`, `memories`, and where in the source its code comes from.
pub fn emit(module: &Module, settings: &Settings, has_read_only_data: bool, compiled: &mut Compiled) {
    let mut linkage = Linkage::new(module, settings.memory_model, has_read_only_data);
    let (mut types, mut imports, mut names) = (TypeSection::new(), ImportSection::new(), NameMap::new());
    let mut signatures = Vec::new();
    let mut type_index = |parameters: Vec<ValType>, results: Vec<ValType>| {
        let signature = (parameters, results);
        signatures.iter().position(|known| *known == signature).unwrap_or_else(|| {
            types.ty().function(signature.0.iter().copied(), signature.1.iter().copied());
            signatures.push(signature);
            signatures.len() - 1
        }) as u32
    };
    for (&import, index) in linkage.imports.iter().zip(0..) {
        let (parameters, results) = import.arity();
        let ty = type_index(vec![ValType::I64; parameters], vec![ValType::I64; results]);
        imports.import(abi::IMPORT_MODULE, import.name(), EntityType::Function(ty));
        names.append(index, import.name());
    }
    let failure_type = type_index(Vec::new(), vec![ValType::I64; 3]);
    let (mut functions, mut code, mut hints) = (FunctionSection::new(), CodeSection::new(), BranchHints::new());
    for id in linkage.functions.clone() {
        let (function, index) = (&module.functions[id.0], linkage.function_index(id));
        let parameters = function.parameters.iter().map(|&parameter| value_type(module.values.ty(parameter))).collect();
        functions.function(type_index(parameters, function.results.iter().map(|&ty| value_type(ty)).collect()));
        let Emitted { body, hints: branches, sites } = function::emit(module, id, &mut linkage, failure_type);
        code.function(&body);
        let start = (code.byte_len() - body.byte_len()) as u32;
        for (offset, site) in sites {
            compiled.source_map.push((start + offset, module.sites.user_line(site)));
            compiled.source_files.extend(module.sites.user_file(site).map(|file| (start + offset, file.clone())));
        }
        compiled.is_library.push(function.is_library);
        if !branches.is_empty() {
            hints.function_hints(index, branches);
        }
        names.append(index, &function.name);
    }

    let (mut memories, mut exports, mut globals) = (MemorySection::new(), ExportSection::new(), GlobalSection::new());
    exports.export(abi::ENTRY, ExportKind::Func, linkage.function_index(FunctionId(0)));
    for (name, function) in [(abi::TASK, module.task), (abi::RESUME, module.resume)] {
        function.inspect(|&function| _ = exports.export(name, ExportKind::Func, linkage.function_index(function)));
    }
    if linkage.is_resident {
        memories.memory(MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None });
        exports.export(abi::HEAP, ExportKind::Memory, 0);
        for slot in 0..linkage.slots.memories.len() {
            let base = linkage.global(Global::Base(slot as u32), ValType::I32);
            exports.export(&abi::base_name(slot), ExportKind::Global, base);
        }
    } else {
        if let Some(&(serial, _)) = linkage.globals.get(&Global::Serial) {
            exports.export(abi::SERIAL, ExportKind::Global, serial);
        }
        for (index, ty) in linkage.windows.types().enumerate() {
            memories.memory(ty);
            // Cranelift assumes that memories which are not exported never overlap.
            exports.export(&abi::memory_name(index), ExportKind::Memory, index as u32);
        }
    }
    let mut numbered: Vec<_> = linkage.globals.into_values().collect();
    numbered.sort_by_key(|(index, _)| *index);
    for (_, val_type) in numbered {
        let zero = match val_type {
            ValType::I32 => ConstExpr::i32_const(0),
            ValType::F32 => ConstExpr::f32_const(0.0.into()),
            ValType::F64 => ConstExpr::f64_const(0.0.into()),
            ValType::V128 => ConstExpr::v128_const(0),
            _ => ConstExpr::i64_const(0),
        };
        globals.global(GlobalType { val_type, mutable: true, shared: false }, &zero);
    }
    let mut name_section = NameSection::new();
    name_section.functions(&names);
    let mut wasm = wasm_encoder::Module::new();
    wasm.section(&types).section(&imports).section(&functions).section(&memories).section(&globals).section(&exports);
    wasm.section(&hints).section(&code);
    let code_start = (wasm.as_slice().len() - code.byte_len()) as u32;
    compiled.source_map.iter_mut().for_each(|(offset, _)| *offset += code_start);
    compiled.source_map.dedup_by_key(|(_, line)| *line);
    compiled.source_files.iter_mut().for_each(|(offset, _)| *offset += code_start);
    compiled.source_files.dedup_by(|later, earlier| later.1 == earlier.1);
    compiled.source_files.shrink_to_fit();
    wasm.section(&name_section);
    compiled.wasm = wasm.finish();
    compiled.memories = linkage.slots.memories.into_iter().chain(linkage.windows.further()).collect();
}
