//! Lets the loader stop a module, and tells it where the module is. JavaScript has nothing like Wasmtime's epochs, and a
//! worker that is ended from outside leaves no trace.
//!
//! Each turn of a loop takes one from a countdown, at whose end the module calls the new import `poll`. Before that and
//! any other call that could meet a limit, it stores the user's line in the exported global `line`.

use anyhow::Result;
use kernbox_compiler::Compiled;
use kernbox_compiler::abi::{IMPORT_MODULE, Import};
use kernbox_compiler::outline::FORWARDER_LINE;
use wasm_encoder::{
    BlockType, BranchHint, BranchHints, CodeSection, ConstExpr, Encode, EntityType, ExportKind, ExportSection,
    GlobalType, InstructionSink, Module, RawSection, SectionId, TypeSection, ValType,
};
use wasmparser::{ExternalKind, FunctionBody, KnownCustom, Operator, Parser, Payload};

use super::fma::{bodies, value_types};

/// A poll then takes about a thousandth of the time, and comes every few milliseconds.
const TURNS_BETWEEN_POLLS: i32 = 1 << 15;
/// Copying or filling so many bytes counts as a turn.
const BYTES_PER_TURN_SHIFT: i32 = 8;
/// These take no time and meet no limit.
const BRIEF: [Import; 6] = [Import::Retain, Import::Release, Import::Bind, Import::Push, Import::Pop, Import::Size];

struct Editor<'a> {
    compiled: &'a Compiled,
    /// For the code that we have put around the user's.
    kernel_line: u32,
    /// For each import, whether it is brief. `poll` comes after them.
    imports: Vec<bool>,
    /// The countdown. The line and a scratch value follow it.
    countdown: u32,
}

pub fn with_polls(compiled: &Compiled, kernel_line: u32) -> Result<Vec<u8>> {
    let wasm = &compiled.wasm;
    let mut editor = Editor { compiled, kernel_line, imports: Vec::new(), countdown: 0 };
    let (mut module, mut types, mut old_hints) = (Module::new(), TypeSection::new(), Vec::new());
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let Some((id, range)) = payload.as_section() else { continue };
        match payload {
            Payload::TypeSection(old) => {
                for ty in old.into_iter_err_on_gc_types() {
                    let ty = ty?;
                    types.ty().function(value_types(ty.params())?, value_types(ty.results())?);
                }
                types.ty().function([], []);
                module.section(&types);
            }
            Payload::ImportSection(old) => {
                for import in old.into_imports() {
                    let name = import?.name;
                    editor.imports.push(BRIEF.iter().any(|brief| brief.name() == name));
                }
                let mut poll = Vec::new();
                [IMPORT_MODULE, Import::Poll.name()].iter().for_each(|name| name.encode(&mut poll));
                EntityType::Function(types.len() - 1).encode(&mut poll);
                extend(&mut module, SectionId::Import, &wasm[range], 1, &poll)?;
            }
            Payload::GlobalSection(old) => {
                editor.countdown = old.count();
                let mut global = Vec::new();
                GlobalType { val_type: ValType::I32, mutable: true, shared: false }.encode(&mut global);
                ConstExpr::i32_const(0).encode(&mut global);
                extend(&mut module, SectionId::Global, &wasm[range], 3, &global.repeat(3))?;
            }
            Payload::ExportSection(old) => {
                let mut exports = ExportSection::new();
                for export in old {
                    let wasmparser::Export { name, kind, index } = export?;
                    match kind {
                        ExternalKind::Func => exports.export(name, ExportKind::Func, index + 1),
                        ExternalKind::Memory => exports.export(name, ExportKind::Memory, index),
                        _ => exports.export(name, ExportKind::Global, index),
                    };
                }
                module.section(exports.export("line", ExportKind::Global, editor.countdown + 1));
            }
            // The names would be those of other functions.
            Payload::CustomSection(section) => {
                let KnownCustom::BranchHints(functions) = section.as_known() else { continue };
                for function in functions {
                    let function = function?;
                    let hints = function.hints.into_iter().map(|hint| hint.map(|it| (it.func_offset, it.taken)));
                    old_hints.push((function.func, hints.collect::<Result<Vec<_>, _>>()?));
                }
            }
            Payload::CodeSectionStart { .. } => {
                let (mut code, mut hints) = (CodeSection::new(), BranchHints::new());
                for (body, index) in bodies(wasm)?.iter().zip(editor.imports.len() as u32..) {
                    let old = old_hints.iter().find(|(function, _)| *function == index).map_or(&[][..], |it| &it.1);
                    let (bytes, branches) = editor.function(body, old)?;
                    code.raw(&bytes);
                    hints.function_hints(index + 1, branches);
                }
                module.section(&hints).section(&code);
            }
            _ => _ = module.section(&RawSection { id, data: &wasm[range] }),
        }
    }
    Ok(module.finish())
}

/// Copies a section, with more entries at its end.
fn extend(module: &mut Module, id: SectionId, old: &[u8], count: u32, entries: &[u8]) -> Result<()> {
    let (mut reader, mut data) = (wasmparser::BinaryReader::new(old, 0), Vec::new());
    (reader.read_var_u32()? + count).encode(&mut data);
    data.extend([&old[reader.current_position()..], entries].concat());
    module.section(&RawSection { id: id.into(), data: &data });
    Ok(())
}

impl Editor<'_> {
    fn function(&self, body: &FunctionBody, old_hints: &[(u32, bool)]) -> Result<(Vec<u8>, Vec<BranchHint>)> {
        let (wasm, start, poll) = (&self.compiled.wasm, body.range().start, self.imports.len() as u32);
        let mut operators = body.get_operators_reader()?;
        let (mut code, mut hints) = (wasm[start..operators.original_position()].to_vec(), Vec::new());
        let mut old_hints = old_hints.iter().peekable();
        while !operators.eof() {
            let (operator, offset) = operators.read_with_offset()?;
            let own = &wasm[offset..operators.original_position()];
            if let Some(&(_, is_taken)) = old_hints.next_if(|hint| hint.0 as usize == offset - start) {
                hints.push(BranchHint { branch_func_offset: code.len() as u32, branch_hint_value: is_taken.into() });
            }
            let line = || self.compiled.line_at(offset as u32);
            match operator {
                Operator::Loop { .. } => {
                    code.extend(own);
                    InstructionSink::new(&mut code).global_get(self.countdown).i32_const(1);
                    self.count_down(&mut code, &mut hints, line());
                }
                Operator::MemoryCopy { .. } | Operator::MemoryFill { .. } => {
                    let length = self.countdown + 2;
                    let mut sink = InstructionSink::new(&mut code);
                    sink.global_set(length).global_get(length).global_get(self.countdown).global_get(length);
                    sink.i32_const(BYTES_PER_TURN_SHIFT).i32_shr_u();
                    self.count_down(&mut code, &mut hints, line());
                    code.extend(own);
                }
                Operator::Call { function_index: callee } => {
                    if callee >= poll && self.compiled.recursive {
                        InstructionSink::new(&mut code).global_get(self.countdown).i32_const(1);
                        self.count_down(&mut code, &mut hints, line());
                    }
                    if self.imports.get(callee as usize) != Some(&true) {
                        self.note(&mut code, line());
                    }
                    InstructionSink::new(&mut code).call(callee + u32::from(callee >= poll));
                }
                _ => code.extend(own),
            }
        }
        Ok((code, hints))
    }

    /// Code of the library's that several lines call has none, and leaves that of its caller.
    fn note(&self, code: &mut Vec<u8>, line: Option<u32>) {
        if let Some(line) = line.map(|line| if line < FORWARDER_LINE { line } else { self.kernel_line }) {
            InstructionSink::new(code).i32_const(line as i32).global_set(self.countdown + 1);
        }
    }

    /// The countdown and what to take from it are on the stack.
    fn count_down(&self, code: &mut Vec<u8>, hints: &mut Vec<BranchHint>, line: Option<u32>) {
        InstructionSink::new(code)
            .i32_sub()
            .global_set(self.countdown)
            .global_get(self.countdown)
            .i32_const(0)
            .i32_lt_s();
        hints.push(BranchHint { branch_func_offset: code.len() as u32, branch_hint_value: 0 });
        InstructionSink::new(code).if_(BlockType::Empty).i32_const(TURNS_BETWEEN_POLLS).global_set(self.countdown);
        self.note(code, line);
        InstructionSink::new(code).call(self.imports.len() as u32).end();
    }
}
