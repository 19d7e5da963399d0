//! Modules with a `task`. Each test sets its own thread count, so none depends on the machine's cores.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use kernbox_compiler::ErrorSite;
use kernbox_compiler::types::Constant;
use kernbox_runtime::threads::{Split, set_thread_count};

use super::*;

const SPIN: &str = "(loop $again (call $poll) (br $again))";
const NEW: &str = "(call $allocate (i64.const 1000) (i64.const 1))";
/// Adds up one word of each chunk, or gives -1 if the runtime declines. The number of chunks is on the stack.
const SUM: &str = "(if (i64.eqz (local.tee $a)) (then (return (i64.const -1))))
    (loop $again (local.set $b (i64.add (local.get $b) (call $pop)))
      (br_if $again (i64.ne (i64.const 0) (local.tee $a (i64.sub (local.get $a) (i64.const 1))))))
    (local.get $b)";

fn parallel(count: u64) -> String {
    format!("(call $parallel (i64.const 7) (i64.const 0) (i64.const {count}) (i64.const 0))")
}

fn with_task(threads: i64, parameters: usize, body: &str, task: &str) -> Program {
    set_thread_count(threads).unwrap();
    let task = format!(
        r#"(func (export "task") (param $number i64) (param $start i64) (param $end i64) (local $a i64) {task})"#
    );
    let site = |ty| ErrorSite::new(Constant::None, vec![ty]);
    let module = module(&[Memory::Dynamic, Memory::Constants], parameters, body, &task);
    Program::new(Compiled { errors: vec![site(INT), site(Type::Buffer)], constants: vec![42], ..module }).unwrap()
}

#[test]
fn chunks_cover_the_range_and_their_results_come_in_order() {
    // Each chunk must start where the one before it ended.
    let body = "(call $push (i64.const 5))
        (local.set $c (local.tee $a (call $parallel (i64.const 7) (local.get 0) (local.get 1) (local.get 2))))
        (if (i64.eqz (local.get $a)) (then (return (i64.const 0))))
        (loop $again
          (if (i64.ne (call $pop) (local.get 0)) (then unreachable))
          (if (i64.ne (call $pop) (i64.const 54)) (then unreachable))
          (local.set 0 (call $pop))
          (br_if $again (i64.ne (i64.const 0) (local.tee $a (i64.sub (local.get $a) (i64.const 1))))))
        (if (i64.ne (local.get 0) (local.get 1)) (then unreachable)) (local.get $c)";
    let task = "(call $push (local.get $start))
        (call $push (i64.add (i64.add (call $pop) (local.get $number)) (i64.load8_u 1 (i64.const 0))))
        (call $push (local.get $end))";
    let program = with_task(3, 3, body, task);
    let chunks = |start: i64, end: i64, work| run(&program, words(&[start as u64, end as u64, work])).unwrap();
    for (start, end, work) in [(0, 2, 0), (-50, 1001, 0), (3, 100_000, 10), (i64::MIN, i64::MAX, 1), (0, 5, u64::MAX)] {
        let count = chunks(start, end, work);
        assert!((2..200).contains(&count), "{count}");
        assert!((0..50).all(|_| chunks(start, end, work) == count));
    }
    assert_eq!([chunks(0, 1, 0), chunks(5, 5, 0), chunks(9, -9, 0), chunks(0, 1000, 10)], [0; 4]);
    set_thread_count(1).unwrap();
    assert_eq!(chunks(0, 1 << 40, 0), 0);
}

#[test]
fn chunks_run_at_the_same_time_on_the_callers_buffers() {
    // Each of four chunks raises its flag and waits for all the others.
    let body = format!("(call $push (local.get 0)) {}", parallel(4));
    let task = "(call $bind (i64.const 0) (call $pop)) (i64.store8 0 (local.get $start) (i64.const 1))
        (loop $again (call $poll) (br_if $again (i32.ne (i32.load 0 (i64.const 0)) (i32.const 0x01010101))))";
    let program = with_task(4, 5, &body, task);
    for _ in 0..3 {
        let (mut frame, mut flags) = (Frame::default(), [0; 4]);
        lend(&mut frame, &mut flags, true);
        assert_eq!(
            run_with(&program, frame, Limits::starting_now(Some(Duration::from_secs(60)), None), &mut Idle),
            Ok(4)
        );
    }
}

#[test]
fn a_task_borrows_the_callers_buffers_and_owns_its_allocations() {
    let body = format!(
        "(call $push (local.tee $c {NEW})) (drop {}) (call $release (local.get $c)) (local.get $c)",
        parallel(9)
    );
    let attempt = |task: &str| run(&with_task(2, 0, &body, &format!("(local.set $a (call $pop)) {task}")), words(&[]));
    let harmless = format!(
        "(call $release (local.get $a)) (call $release (local.get $a)) (call $bind (i64.const 0) (local.get $a))
        (i64.store8 0 (local.get $start) (i64.const 1)) (call $adopt {NEW} (local.get $a))
        (call $resize {NEW} (i64.const 5)) (if (i64.eq {NEW} (local.get $a)) (then unreachable))"
    );
    assert_eq!(attempt(&harmless), Ok(2));
    assert_fault(attempt("(call $resize (local.get $a) (i64.const 5))"), "its caller's buffer");
    assert_fault(attempt(&format!("(call $adopt (local.get $a) {NEW})")), "its caller's buffer");
    assert_fault(attempt(&format!("(call $disown (local.get $a) {NEW})")), "its caller's buffer");
    assert_fault(
        attempt("(call $bind (i64.const 0) (i64.const 1)) (i64.store8 0 (i64.const 0) (i64.const 1))"),
        "bounds",
    );
}

#[test]
fn a_loop_within_a_task_is_declined() {
    let task = format!("(call $push (i64.const 9)) (call $push (i64.add (i64.const 1) {}))", parallel(100));
    assert_eq!(run(&with_task(2, 0, &format!("{} {SUM}", parallel(6)), &task), words(&[])), Ok(6));
}

#[test]
fn the_earliest_failure_wins_and_stops_the_later_chunks() {
    // Chunk 1 fails long after chunk 2, and the others after it would never end.
    let task = format!(
        "(if (i64.eqz (local.get $start)) (then return))
        (if (i64.gt_u (local.get $start) (i64.const 2)) (then {SPIN}))
        (if (i64.eq (local.get $start) (i64.const 1)) (then (loop $again (call $poll)
          (br_if $again (i64.lt_u (local.tee $a (i64.add (local.get $a) (i64.const 1))) (i64.const 100000))))))
        (call $fail (i64.const 0) (local.get $start) (i64.const 0))"
    );
    let program = with_task(4, 0, &parallel(8), &task);
    for _ in 0..10 {
        assert_eq!(run(&program, words(&[])), Err(Failure::Raised { site: 0, details: vec![1] }));
    }
}

#[test]
fn the_details_of_a_failure_may_name_a_buffer_of_the_task() {
    let task = format!(
        "(if (i64.lt_u (local.get $start) (i64.const 3)) (then return))
        (call $bind (i64.const 0) (local.tee $a {NEW})) (i64.store8 0 (i64.const 0) (local.get $start))
        (call $fail (i64.const 1) (local.get $a) (i64.const 0))"
    );
    let program = with_task(3, 0, &format!("(drop {NEW}) (call $release {NEW}) {}", parallel(8)), &task);
    for _ in 0..50 {
        let mut frame = words(&[]);
        let mut outcome = program.run(&mut frame, Limits::default(), &mut Idle).0.unwrap();
        let (Err(Failure::Raised { details, .. }), buffers) = outcome.parts() else { panic!() };
        assert_eq!(buffers.bytes(details[0]).unwrap()[..2], [3, 0]);
    }
}

#[test]
fn the_time_limit_and_the_embedder_stop_every_thread() {
    struct Interrupting(u32);
    impl Embedder for Interrupting {
        fn poll(&mut self) -> Result<(), Failure> {
            self.0 = self.0.checked_sub(1).ok_or(Failure::Interrupted)?;
            Ok(())
        }
    }
    // The caller may have nothing left to do but wait.
    let program = with_task(3, 0, &parallel(3), &format!("(if (i32.wrap_i64 (local.get $start)) (then {SPIN}))"));
    let limit = Duration::from_millis(5);
    assert_eq!(
        run_with(&program, words(&[]), Limits::starting_now(Some(limit), None), &mut Idle),
        Err(Failure::TimeLimit(limit))
    );
    assert_eq!(run_with(&program, words(&[]), Limits::default(), &mut Interrupting(5)), Err(Failure::Interrupted));
}

#[test]
fn the_memory_limit_is_for_the_caller_and_all_tasks_together() {
    let limited = |program, bytes| {
        run_with(&program, words(&[]), Limits::starting_now(Some(Duration::from_secs(60)), Some(bytes)), &mut Idle)
    };
    let body = |count| format!("(drop {NEW}) {}", parallel(count));
    assert_eq!(limited(with_task(2, 0, &body(8), &format!("(drop {NEW})")), 3500), Ok(8));
    // Either chunk fits alone. The first holds on to its bytes, and the second is refused unless it came first.
    let hold = format!(
        "(drop {NEW}) (loop $again (call $poll)
          (br_if $again (i64.lt_u (local.tee $a (i64.add (local.get $a) (i64.const 1))) (i64.const 200000))))"
    );
    let is_refused = |_| matches!(limited(with_task(2, 0, &body(2), &hold), 3000), Err(Failure::MemoryLimit { .. }));
    assert!((0..1000).any(is_refused));
}

#[test]
fn callers_on_several_threads_share_the_pool() {
    let task = "(loop $again (local.set $a (i64.add (local.get $a) (local.get $start)))
        (br_if $again (i64.lt_s (local.tee $start (i64.add (local.get $start) (i64.const 1))) (local.get $end))))
        (call $push (local.get $a))";
    let program = with_task(3, 0, &format!("{} {SUM}", parallel(10_000)), task);
    std::thread::scope(|scope| {
        for threads in 2..6 {
            let program = &program;
            scope.spawn(move || {
                set_thread_count(threads).unwrap();
                (0..500).for_each(|_| assert_eq!(run(program, words(&[])), Ok(49_995_000)));
            });
        }
    });
}

#[test]
fn an_embedder_can_split_its_own_loop() {
    set_thread_count(3).unwrap();
    let body = "(if (i32.load8_u 0 (i64.const 0)) (then unreachable)) (memory.fill 0 (i64.const 0) (i32.const 1) (local.get 2))
        (i64.const 0)";
    let program = program(&[Memory::Parameter(0)], 5, body);
    let bytes: Vec<_> = (0..1000).map(|_| AtomicU8::new(0)).collect();
    let frame_of = |rows: std::ops::Range<u64>| {
        let (mut frame, part) = (Frame::default(), &bytes[rows.start as usize..rows.end as usize]);
        lend(&mut frame, std::ptr::slice_from_raw_parts_mut(part.as_ptr().cast_mut().cast(), part.len()), true);
        frame
    };
    let fails = || {
        program.run_chunks(&Split::new(1000, 0).unwrap(), frame_of, Limits::default(), &mut Idle).unwrap().0.failed()
    };
    assert!(!fails() && bytes.iter().all(|byte| byte.load(Relaxed) == 1));
    assert!(fails());
}
