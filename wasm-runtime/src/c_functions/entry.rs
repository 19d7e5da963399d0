//! Machine code with a C signature, which puts its arguments into words and calls Rust.

use std::sync::Mutex;

use anyhow::Result;
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Type};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use kernbox_compiler::types::{Kind, Number};

use super::{CSignature, Parameter};

pub trait Callee: Send + Sync {
    fn signature(&self) -> &CSignature;

    /// Takes a word for each argument, and gives that of the result. A panic ends the process.
    ///
    /// # Safety
    ///
    /// As for [`CSignature::run`].
    unsafe fn call(&self, words: &[u64]) -> u64;
}

/// A C function, whose address is valid until this is dropped.
pub struct EntryPoint<T> {
    address: usize,
    /// The lock only makes it `Sync`.
    code: Mutex<Option<JITModule>>,
    callee: Box<T>,
}

pub(super) fn machine_type(number: Number) -> Option<Type> {
    match (number.kind(), number.size()) {
        (Kind::Float, 4) => Some(F32),
        (Kind::Float, 8) => Some(F64),
        (Kind::Bool | Kind::Integer, size) => [I8, I16, I32, I64].into_iter().find(|ty| ty.bytes() as usize == size),
        _ => None,
    }
}

fn is_signed(number: Number) -> bool {
    number.kind() == Kind::Integer && !number.is_unsigned()
}

fn in_abi(number: Number) -> AbiParam {
    let ty = machine_type(number).expect("a signature has only C's numbers");
    match ty {
        I8 | I16 | I32 if is_signed(number) => AbiParam::new(ty).sext(),
        I8 | I16 | I32 => AbiParam::new(ty).uext(),
        _ => AbiParam::new(ty),
    }
}

unsafe extern "C" fn enter<T: Callee>(callee: &T, words: *const u64) -> u64 {
    // SAFETY: the entry point has stored a word for each parameter, and C answers for the pointers among them.
    unsafe { callee.call(std::slice::from_raw_parts(words, callee.signature().parameters.len())) }
}

impl<T: Callee> EntryPoint<T> {
    pub fn new(callee: T) -> Result<Self> {
        let callee = Box::new(callee);
        let targets =
            [enter::<T> as *const (), std::ptr::from_ref(&*callee).cast()].map(<*const ()>::expose_provenance);
        let (module, address) = generate(callee.signature(), targets)?;
        Ok(Self { address, code: Mutex::new(Some(module)), callee })
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn callee(&self) -> &T {
        &self.callee
    }
}

impl<T> Drop for EntryPoint<T> {
    fn drop(&mut self) {
        if let Some(module) = self.code.get_mut().ok().and_then(Option::take) {
            // SAFETY: whoever was given the address keeps `self` for as long as C may call it.
            unsafe { module.free_memory() };
        }
    }
}

fn generate(signature: &CSignature, [function, callee]: [usize; 2]) -> Result<(JITModule, usize)> {
    let number_of = |parameter: &Parameter| if let Parameter::Number(it) = parameter { *it } else { Number::UInt64 };
    let numbers: Vec<_> = signature.parameters.iter().map(number_of).collect();
    let mut module = JITModule::new(JITBuilder::new(default_libcall_names())?);
    let (mut context, mut inner, mut scratch) =
        (module.make_context(), module.make_signature(), FunctionBuilderContext::new());
    context.func.signature.params.extend(numbers.iter().copied().map(in_abi));
    context.func.signature.returns.extend(signature.result.map(in_abi));
    (inner.params, inner.returns) = (vec![AbiParam::new(I64); 2], vec![AbiParam::new(I64)]);

    let mut builder = FunctionBuilder::new(&mut context.func, &mut scratch);
    let block = builder.create_block();
    builder.append_block_params_for_function_params(block);
    builder.switch_to_block(block);
    let size = 8 * numbers.len().max(1) as u32;
    let slot = builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size, 3));
    for ((value, number), offset) in builder.block_params(block).to_vec().into_iter().zip(numbers).zip((0..).step_by(8))
    {
        let word = match in_abi(number).value_type {
            I64 | F64 => value,
            F32 => {
                let bits = builder.ins().bitcast(I32, MemFlagsData::new(), value);
                builder.ins().uextend(I64, bits)
            }
            _ if is_signed(number) => builder.ins().sextend(I64, value),
            _ => builder.ins().uextend(I64, value),
        };
        builder.ins().stack_store(I64, word, slot, offset);
    }
    let [function, callee] = [function, callee].map(|address| builder.ins().iconst(I64, address as i64));
    let (inner, words) = (builder.import_signature(inner), builder.ins().stack_addr(I64, slot, 0));
    let call = builder.ins().call_indirect(inner, function, &[callee, words]);
    let word = builder.inst_results(call)[0];
    let result = signature.result.map(|number| {
        let ty = in_abi(number).value_type;
        let bits = if ty.bits() == 64 { word } else { builder.ins().ireduce(ty.as_int(), word) };
        if ty.is_float() { builder.ins().bitcast(ty, MemFlagsData::new(), bits) } else { bits }
    });
    builder.ins().return_(result.as_slice());
    builder.seal_all_blocks();
    builder.finalize(module.target_config());

    let id = module.declare_anonymous_function(&context.func.signature)?;
    module.define_function(id, &mut context)?;
    module.finalize_definitions()?;
    let address = module.get_finalized_function(id).expose_provenance();
    Ok((module, address))
}
