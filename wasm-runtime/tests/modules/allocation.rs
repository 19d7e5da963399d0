use kernbox_runtime::{Buffers, Origin};

use super::*;

const NEW: &str = "(call $allocate (i64.const 100) (i64.const 1))";
/// Once released, it is kept for reuse only until new memory is needed.
const LARGE: &str = "(call $allocate (i64.const 1000000) (i64.const 0))";
const NEED_MEMORY: &str = "(drop (call $allocate (i64.const 5000) (i64.const 0)))";

fn run_in(limit: u64, body: &str, arguments: &[u64]) -> Result<u64, Failure> {
    let program = program(&[Memory::Dynamic], arguments.len(), body);
    run_with(&program, words(arguments), Limits::starting_now(None, Some(limit)), &mut Idle)
}

#[test]
fn an_allocation_is_aligned_and_outlives_the_call_once_shared() {
    let body = format!(
        "(call $bind (i64.const 0) (local.tee $a {NEW})) (i64.store8 0 (i64.const 99) (i64.const 7)) (local.get $a)"
    );
    let program = program(&[Memory::Dynamic], 0, &body);
    let mut frame = words(&[]);
    let mut outcome = program.run(&mut frame, Limits::default(), &mut Idle).0.unwrap();
    let (result, buffers) = outcome.parts();
    let (bytes, Origin::Allocated(block)) = buffers.share(result.unwrap()[0]).unwrap() else { panic!() };
    drop(outcome);
    run(&program, words(&[])).unwrap();
    assert_eq!((bytes.len(), bytes.addr().get() % 64, bytes.cast().as_ptr()), (100, 0, block.as_ptr()));
    // SAFETY: `block` keeps the bytes alive.
    assert_eq!(unsafe { &bytes.as_ref()[98..] }, [0, 7]);
}

#[test]
fn a_loop_that_frees_stays_within_a_limit_and_reused_blocks_are_zeroed() {
    let body = format!(
        "(loop $again
          (call $bind (i64.const 0) (local.tee $a {NEW}))
          (local.set $c (i64.add (local.get $c) (i64.load 0 (i64.const 92))))
          (i64.store 0 (i64.const 92) (i64.const 1))
          (if (i32.wrap_i64 (local.get 0)) (then (call $release (local.get $a))))
          (br_if $again (i64.lt_u (local.tee $b (i64.add (local.get $b) (i64.const 1))) (i64.const 100000))))
        (local.get $c)"
    );
    assert_eq!(run_in(1000, &body, &[1]), Ok(0));
    assert_eq!(
        run_in(1000, &body, &[0]),
        Err(Failure::MemoryLimit { requested: 100 + Buffers::OVERHEAD, limit: 1000 })
    );
}

#[test]
fn a_large_block_is_reused_unless_zeros_are_wanted() {
    let body = format!(
        "(call $bind (i64.const 0) (local.tee $a {LARGE})) (i64.store 0 (i64.const 500000) (i64.const 7))
        (call $release (local.get $a)) (call $bind (i64.const 0) (call $allocate (i64.const 1000000) (local.get 0)))
        (i64.load 0 (i64.const 500000))"
    );
    assert_eq!([0, 1].map(|zeroed| run_in(1_100_000, &body, &[zeroed])), [Ok(7), Ok(0)]);
}

#[test]
fn an_impossible_size_is_an_ordinary_failure() {
    let allocate = program(&[], 1, "(call $allocate (local.get 0) (i64.const 0))");
    let resize = program(&[], 1, &format!("(call $resize {NEW} (local.get 0)) (i64.const 0)"));
    for bytes in [1 << 60, u64::MAX - 1000, u64::MAX] {
        assert_eq!(run(&allocate, words(&[bytes])), Err(Failure::OutOfMemory(bytes)));
        assert_eq!(run(&resize, words(&[bytes])), Err(Failure::OutOfMemory(bytes)));
    }
}

#[test]
fn a_slot_follows_a_resized_buffer() {
    let body = format!(
        "(call $bind (i64.const 0) (local.tee $a {NEW}))
        (i64.store8 0 (i64.const 9) (i64.const 5)) (i64.store8 0 (i64.const 90) (i64.const 50))
        (call $resize (local.get $a) (i64.const 80))
        (call $resize (local.get $a) (local.get 0))
        (i64.add (memory.size 0) (i64.add (i64.load8_u 0 (i64.const 9)) (i64.load8_u 0 (i64.const 90))))"
    );
    for size in [100, 1000, 3_000_000] {
        assert_eq!(run_in(4_000_000, &body, &[size]), Ok(size + 5));
    }
    assert!(matches!(run_in(4_000_000, &body, &[5_000_000]), Err(Failure::MemoryLimit { .. })));
}

#[test]
fn a_slot_is_empty_once_its_buffer_is_freed_even_if_the_handle_is_reused() {
    let body = format!(
        "(call $bind (i64.const 0) (local.tee $a {LARGE}))
        (call $retain (local.get $a)) (call $release (local.get $a))
        (local.set $b (memory.size 0))
        (call $release (local.get $a)) (drop {NEW})
        (i64.add (local.get $b) (memory.size 0))"
    );
    assert_eq!(run_in(u64::MAX, &body, &[]), Ok(1_000_000));
}

#[test]
fn a_slot_on_a_small_dead_buffer_is_emptied_before_the_block_is_freed() {
    let body = format!(
        "(call $bind (i64.const 0) (local.tee $a {NEW})) (call $release (local.get $a))
        (loop $again
          (call $release (call $allocate (local.tee $b (i64.add (local.get $b) (i64.const 4000))) (i64.const 0)))
          (br_if $again (i64.lt_u (local.get $b) (i64.const 100000))))
        (memory.size 0)"
    );
    assert_eq!(run_in(u64::MAX, &body, &[]), Ok(0));
}

#[test]
fn a_child_lives_until_its_parent_lets_go() {
    let adopted_twice = format!(
        "(local.set $a {NEW}) (call $bind (i64.const 0) (local.tee $b {LARGE}))
        (call $adopt (local.get $a) (local.get $b)) (call $adopt (local.get $a) (local.get $b))
        (call $release (local.get $b))"
    );
    let disown = "(call $disown (local.get $a) (local.get $b))";
    for (ending, size) in [(disown, 1_000_000), (&disown.repeat(2), 0), ("(call $release (local.get $a))", 0)] {
        assert_eq!(run_in(u64::MAX, &format!("{adopted_twice} {ending} {NEED_MEMORY} (memory.size 0)"), &[]), Ok(size));
    }
}

#[test]
fn a_very_long_chain_is_freed_without_recursion() {
    let body = format!(
        "(call $bind (i64.const 0) (local.tee $a {LARGE}))
        (loop $again
          (call $adopt (local.tee $b {NEW}) (local.get $a))
          (call $release (local.get $a)) (local.set $a (local.get $b))
          (br_if $again (i64.lt_u (local.tee $c (i64.add (local.get $c) (i64.const 1))) (i64.const 200000))))
        (call $release (local.get $a)) {NEED_MEMORY} (memory.size 0)"
    );
    assert_eq!(run_in(u64::MAX, &body, &[]), Ok(0));
}

#[test]
fn bad_handles_and_slots_are_faults() {
    for (call, expected) in [
        ("(call $retain (i64.const 9))", "no buffer 9"),
        ("(call $release (i64.const -1))", "no buffer"),
        ("(call $release (local.get $a)) (call $release (local.get $a))", "no buffer 2"),
        ("(call $bind (i64.const 0) (i64.const 9))", "no buffer 9"),
        ("(call $bind (i64.const 1) (local.get $a))", "no slot 1"),
        ("(call $resize (i64.const 1) (i64.const 8))", "cannot be resized"),
        ("(call $adopt (i64.const 9) (local.get $a))", "no buffer 9"),
        ("(call $disown (local.get $a) (local.get $a))", "does not hold"),
        ("(call $fail (i64.const 0) (i64.const 0) (i64.const 0))", "no error 0"),
        ("(call $routine (i64.const 0))", "no routine 0"),
        ("(drop (call $pop))", "no word"),
        ("(loop $again (call $push (i64.const 0)) (br $again))", "too many words"),
    ] {
        assert_fault(run_in(u64::MAX, &format!("(local.set $a {NEW}) {call} (i64.const 0)"), &[]), expected);
    }
}

#[test]
fn a_slot_that_is_bound_to_a_freed_buffer_is_empty() {
    let body = format!(
        "(call $release (local.tee $a {NEW})) (call $bind (i64.const 0) (local.get $a)) (drop {NEW}) (memory.size 0)"
    );
    assert_eq!(run_in(u64::MAX, &body, &[]), Ok(0));
}
