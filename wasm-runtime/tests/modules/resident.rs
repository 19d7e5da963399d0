//! The second wall alone: resident modules that do what a faulty compiler, or an attacker who had beaten it, might.

use std::time::Duration;

use kernbox_compiler::abi::{IMPORT_MODULE, Import};
use kernbox_compiler::types::{ArrayType, DType, Layout, Number, Type};
use kernbox_compiler::{Compiled, Memory, Routine};
use kernbox_runtime::{Embedder, Failure, Geometry, Limits, Program};

use super::Frame;

use crate::{INT, Idle, assert_fault, run, run_with, words};

const HEAP: &str = r#"(memory (export "heap") 0) (global $base (export "base0") (mut i32) (i32.const 0))"#;

/// Adds up every byte that the module can reach.
const SUM_OF_HEAP: &str = "
    (loop $next
      (local.set $a (i64.add (local.get $a) (i64.load8_u (i32.wrap_i64 (local.get $b)))))
      (local.set $b (i64.add (local.get $b) (i64.const 1)))
      (br_if $next (i64.lt_u (local.get $b) (i64.shl (i64.extend_i32_u (memory.size)) (i64.const 16)))))
    (local.get $a)";
const FILL_HEAP: &str = "(memory.fill (i32.const 0) (i32.const 9) (i32.shl (memory.size) (i32.const 16)))";

/// A module with every import and one slot, whose entry point has the spare locals `$a` and `$b`.
fn module(parameters: usize, body: &str, fields: &str) -> Compiled {
    let imports = Import::ALL.map(|import| {
        let (name, (inputs, outputs)) = (import.name(), import.arity());
        let (inputs, outputs) = (" i64".repeat(inputs), " i64".repeat(outputs));
        format!(r#"(import "{IMPORT_MODULE}" "{name}" (func ${name} (param{inputs}) (result{outputs})))"#)
    });
    let (imports, parameters) = (imports.concat(), " i64".repeat(parameters));
    let text = format!(
        r#"(module {imports} {fields}
           (func $kernel (export "kernel") (param{parameters}) (result i64) (local $a i64) (local $b i64) {body}))"#
    );
    Compiled {
        wasm: wat::parse_str(text).unwrap(),
        result: INT,
        memories: vec![Memory::Dynamic],
        ..Compiled::default()
    }
}

fn program(parameters: usize, body: &str) -> Program {
    Program::resident(module(parameters, body, HEAP)).unwrap()
}

/// Every `step`th byte as an array of rank 1, which has five words.
fn every(step: usize, bytes: *mut [u8], writable: bool) -> Frame {
    let mut frame = Frame::default();
    let geometry = Geometry { shape: &[bytes.len().div_ceil(step)], strides: &[step as isize], item_size: 1 };
    // SAFETY: every test keeps its bytes until its calls are over.
    unsafe { frame.push_resident_array(bytes.cast(), geometry, writable, None) };
    frame
}

fn with_memory(bytes: u64) -> Limits {
    Limits::starting_now(Some(Duration::from_secs(60)), Some(bytes))
}

#[test]
fn an_access_outside_the_heap_traps() {
    for access in [
        "(drop (i64.load (i32.const 65536)))",
        "(i64.store (i32.const 65529) (i64.const 1))",
        "(i64.store (i32.const -1) (i64.const 1))",
        "(i64.store offset=0xffffffff (i32.const -1) (i64.const 1))",
        "(memory.fill (i32.const 0) (i32.const 1) (i32.const 65537))",
        "(memory.copy (i32.const 0) (i32.const 65536) (i32.const 1))",
    ] {
        assert_fault(run(&program(0, &format!("{access} (i64.const 0)")), words(&[])), "out of bounds");
    }
}

#[test]
fn a_module_cannot_grow_its_heap() {
    assert_eq!(run(&program(0, "(i64.extend_i32_s (memory.grow (i32.const 1)))"), words(&[])), Ok(u64::MAX));
}

#[test]
fn what_a_call_left_is_closed_or_wiped_for_the_next() {
    let allocate = "(call $bind (i64.const 0) (call $allocate (local.get 0) (i64.const 0)))";
    let scribble = program(1, &format!("{allocate} {FILL_HEAP} (i64.const 0)"));
    let (sum, beyond) = (program(1, &format!("{allocate} {SUM_OF_HEAP}")), program(0, "(i64.load (i32.const 70000))"));
    let (sum_with_argument, mut ones) =
        (program(5, &format!("(call $bind (i64.const 0) (local.get 0)) {SUM_OF_HEAP}")), vec![1; 100_001]);
    for size in [0, 100_000, 3_000_000] {
        run(&scribble, words(&[5_000_000])).unwrap();
        assert_eq!(run(&sum, words(&[size])), Ok(0));
        run(&scribble, words(&[5_000_000])).unwrap();
        assert_eq!(run(&sum_with_argument, every(1, &mut ones[..], false)), Ok(100_001));
        assert_fault(run(&beyond, words(&[])), "out of bounds");
    }
}

#[test]
fn each_call_has_a_new_instance() {
    let body = "(global.set $count (i64.add (global.get $count) (i64.const 1))) (global.get $count)";
    let counter =
        Program::resident(module(0, body, &format!("{HEAP} (global $count (mut i64) (i64.const 0))"))).unwrap();
    assert_eq!([run(&counter, words(&[])), run(&counter, words(&[]))], [Ok(1), Ok(1)]);
}

#[test]
fn the_bytes_between_elements_are_not_in_the_heap() {
    let mut bytes = [1, 2, 100, 1, 2, 100, 1, 2];
    let bytes = &raw mut bytes[..];
    assert_eq!(run(&program(5, SUM_OF_HEAP), every(3, bytes, true)), Ok(3));
    let mut both = every(3, bytes, true);
    // SAFETY: the bytes outlive the call.
    unsafe { both.append(&every(3, std::ptr::slice_from_raw_parts_mut(bytes.cast::<u8>().wrapping_add(1), 7), true)) };
    assert_eq!(run(&program(10, SUM_OF_HEAP), both), Ok(9));
}

#[test]
fn only_the_elements_of_writable_arrays_come_back() {
    let scribble = program(5, &format!("{FILL_HEAP} (i64.const 0)"));
    for (writable, expected) in [(true, [9, 0, 9, 0, 9]), (false, [0; 5])] {
        let mut bytes = [0; 5];
        let mut frame = every(2, &mut bytes[..], writable);
        let (outcome, frame) = scribble.run(&mut frame, Limits::default(), &mut Idle);
        frame.copy_out(outcome.unwrap().parts().1).unwrap();
        assert_eq!(bytes, expected);
    }
}

#[test]
fn an_array_that_was_meant_to_be_borrowed_is_refused() {
    let (mut bytes, mut frame) = ([0; 4], Frame::default());
    crate::lend(&mut frame, &mut bytes[..], true);
    assert_fault(run(&program(5, "(i64.const 0)"), frame), "cannot borrow");
}

#[cfg(unix)]
#[test]
fn a_store_to_a_mapped_file_reaches_neither_the_file_nor_the_next_call() {
    use std::io::{Read, Seek, Write};
    use std::os::fd::AsRawFd;

    let (mut file, mut bytes) = (tempfile::tempfile().unwrap(), vec![1; 200_000]);
    file.write_all(&bytes).unwrap();
    let mut frame = every(1, &mut bytes[..], false);
    frame.allow_file(bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len(), file.as_raw_fd());
    let bind = "(call $bind (i64.const 0) (local.get 0))";
    let vandal = program(5, &format!("{bind} {SUM_OF_HEAP} {FILL_HEAP}"));
    for _ in 0..2 {
        assert_eq!(run_with(&vandal, frame.clone(), with_memory(0), &mut Idle), Ok(200_000));
    }
    let mut stored = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut stored)).unwrap();
    assert!(stored == bytes);
}

#[test]
fn a_module_that_never_polls_is_stopped() {
    let limit = Duration::from_millis(20);
    let branching = "(func $branch (param i32) (if (local.get 0) (then
        (call $branch (i32.sub (local.get 0) (i32.const 1))) (call $branch (i32.sub (local.get 0) (i32.const 1))))))";
    for body in [
        "(loop $again (br $again))",
        "(call $branch (i32.const 99))",
        &format!("(loop $again {FILL_HEAP} (br $again))"),
    ] {
        let endless =
            Program::resident(module(0, &format!("{body} (i64.const 0)"), &format!("{HEAP} {branching}"))).unwrap();
        let limits = Limits::starting_now(Some(limit), None);
        assert_eq!(run_with(&endless, words(&[]), limits, &mut Idle), Err(Failure::TimeLimit(limit)));
    }
}

#[test]
fn the_embedder_can_stop_such_a_module_too() {
    struct Impatient;
    impl Embedder for Impatient {
        fn poll(&mut self) -> Result<(), Failure> {
            Err(Failure::Interrupted)
        }
    }
    let endless = program(0, "(loop $again (br $again)) (i64.const 0)");
    assert_eq!(run_with(&endless, words(&[]), Limits::default(), &mut Impatient), Err(Failure::Interrupted));
}

#[test]
fn recursion_that_was_not_declared_overflows_safely_on_a_small_stack() {
    let recursive = program(0, "(i64.add (call $kernel) (i64.const 1))");
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(move || run(&recursive, words(&[])));
    assert_eq!(thread.unwrap().join().unwrap(), Err(Failure::StackOverflow));
}

#[test]
fn false_handles_and_slots_are_faults() {
    let mut bytes = [0; 4];
    for (body, expected) in [
        ("(call $bind (i64.const 0) (i64.const 99))", "no buffer 99"),
        ("(call $bind (i64.const 1) (i64.const 0))", "no slot 1"),
        ("(call $resize (local.get 0) (i64.const 1))", "cannot be resized"),
        ("(call $resize (i64.const 1) (i64.const 1))", "cannot be resized"),
        (
            "(call $release (local.tee $a (call $allocate (i64.const 1) (i64.const 0)))) (call $release (local.get $a))",
            "no buffer",
        ),
        ("(call $fail (i64.const 3) (i64.const 0) (i64.const 0))", "no error 3"),
        ("(call $routine (i64.const 0))", "no routine 0"),
        ("(drop (call $pop))", "no word"),
        ("(loop $again (call $push (i64.const 0)) (br $again))", "too many words"),
    ] {
        assert_fault(run(&program(5, &format!("{body} (i64.const 0)")), every(1, &mut bytes[..], true)), expected);
    }
}

#[test]
fn a_routine_refuses_an_array_that_leaves_its_buffer() {
    let matrix = ArrayType { dtype: DType::Number(Number::Float64), rank: 2, layout: Layout::C, writable: true };
    let arguments = vec![Type::Array(matrix); 3];
    let multiply =
        Routine { id: kernbox_compiler::RoutineId::Multiply, arguments, result: Type::NONE, trace: Vec::new() };
    let rest = [0, 1000, 1000, 8000, 8, 1].map(|word| format!("(call $push (i64.const {word}))")).concat();
    let matrices = format!("(call $push (call $allocate (i64.const 8) (i64.const 0))) {rest}").repeat(3);
    let compiled = module(0, &format!("{matrices} (call $routine (i64.const 0)) (i64.const 0)"), HEAP);
    let program = Program::resident(Compiled { routines: vec![multiply], ..compiled }).unwrap();
    assert_fault(run(&program, words(&[])), "leaves its buffer");
}

#[test]
fn the_books_on_buffers_count_as_memory() {
    let empty_buffers = "(loop $again (drop (call $allocate (i64.const 0) (i64.const 0))) (br $again)) (i64.const 0)";
    // Each of a thousand buffers adopts all those before it.
    let links = "(loop $parents
        (local.set $b (local.tee $a (call $allocate (i64.const 0) (i64.const 0))))
        (loop $children
          (call $adopt (local.get $a) (local.get $b))
          (br_if $children (i64.ge_u (local.tee $b (i64.sub (local.get $b) (i64.const 1))) (i64.const 2))))
        (br_if $parents (i64.lt_u (local.get $a) (i64.const 1000))))
        (i64.const 0)";
    for body in [empty_buffers, links] {
        let ended = run_with(&program(0, body), words(&[]), with_memory(1 << 20), &mut Idle);
        assert!(matches!(ended, Err(Failure::MemoryLimit { .. })), "{ended:?}");
    }
}

#[test]
fn gaps_cannot_make_the_heap_grow_without_end() {
    // Each block is too large for the gaps before it, since a small one stays after each.
    let body = "(local.set $b (i64.const 300000))
        (loop $again
          (local.set $a (call $allocate (local.tee $b (i64.add (local.get $b) (i64.const 64))) (i64.const 0)))
          (call $resize (local.get $a) (i64.const 1000))
          (br $again))
        (i64.const 0)";
    let ended = run_with(&program(0, body), words(&[]), with_memory(1 << 20), &mut Idle);
    assert!(matches!(ended, Err(Failure::MemoryLimit { .. } | Failure::OutOfMemory(_))), "{ended:?}");
    let beyond_addresses = program(1, "(call $allocate (local.get 0) (i64.const 0))");
    for size in [1 << 32, u64::MAX - 200] {
        assert_eq!(run(&beyond_addresses, words(&[size])), Err(Failure::OutOfMemory(size)));
    }
}

#[test]
fn buffers_keep_their_bytes_while_others_come_and_go() {
    struct Shuffler;
    impl Embedder for Shuffler {
        fn poll(&mut self) -> Result<(), Failure> {
            Ok(())
        }

        fn routine(&mut self, call: &mut kernbox_runtime::RoutineCall) -> Result<(), Failure> {
            let (mut live, mut random) = (Vec::new(), 1_u64);
            for mark in (1..=255).cycle().take(3000) {
                random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let (size, chosen) = ((random >> 45) >> (random >> 20 & 15), (random >> 30) as usize % 40);
                let mut handle = None;
                if chosen < live.len() {
                    let (old, mark) = live.swap_remove(chosen);
                    call.buffers.resize(old, size)?;
                    assert!(call.buffers.bytes(old)?.iter().all(|&byte| byte == mark || byte == 0));
                    assert_ne!(call.buffers.bytes(old)?.first(), Some(&0));
                    handle = Some(old).filter(|_| random & 1 << 40 == 0 && size > 0);
                    handle.map_or_else(|| call.buffers.release(old), |_| Ok(()))?;
                }
                if handle.is_none() {
                    let new = *handle.insert(call.buffers.allocate(size + 1, true)?);
                    assert!(call.buffers.bytes(new)?.iter().all(|&byte| byte == 0));
                }
                call.buffers.bytes_mut(handle.unwrap())?.fill(mark);
                live.push((handle.unwrap(), mark));
            }
            Ok(())
        }
    }
    let routine =
        Routine { id: kernbox_compiler::RoutineId::Draw, arguments: Vec::new(), result: Type::NONE, trace: Vec::new() };
    let compiled = module(0, "(call $routine (i64.const 0)) (i64.const 0)", HEAP);
    let program = Program::resident(Compiled { routines: vec![routine], ..compiled }).unwrap();
    assert_eq!(run_with(&program, words(&[]), with_memory(16 << 20), &mut Shuffler), Ok(0));
}

#[test]
fn a_module_gets_no_threads() {
    let body = "(call $parallel (i64.const 0) (i64.const 0) (i64.const 1000000000) (i64.const 1000))";
    assert_eq!(run(&program(0, body), words(&[])), Ok(0));
}

#[test]
fn what_is_outside_the_conventions_or_tier_one_is_refused() {
    let base = r#"(global (export "base0") (mut i32) (i32.const 0))"#;
    let memory = |form: &str| format!(r#"(memory (export "heap") {form}) {base}"#);
    let beside = |fields: &str| format!("{HEAP} {fields}");
    for fields in [
        memory("1"),
        memory("0 1"),
        memory("i64 0"),
        memory("0 (pagesize 1)"),
        memory("0 1 shared"),
        format!(r#"(import "host" "heap" (memory 0)) (export "heap" (memory 0)) {base}"#),
        format!(r#"(import "wasi_snapshot_preview1" "proc_exit" (func (param i32))) {HEAP}"#),
        r#"(memory (export "heap") 0) (global (export "base0") i32 (i32.const 0))"#.to_owned(),
        base.to_owned(),
        beside("(memory 0)"),
        beside("(table 1000000 funcref)"),
        beside(r#"(data (i32.const 0) "x")"#),
        beside("(func $first) (start $first)"),
        beside("(func $again (return_call $again))"),
        beside("(func (result i64 i64) (i64.mul_wide_u (i64.const 1) (i64.const 1)))"),
    ] {
        assert!(Program::resident(module(0, "(i64.const 0)", &fields)).is_err(), "{fields}");
    }
}
