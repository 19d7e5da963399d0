use std::thread;
use std::time::Duration;

use kernbox_compiler::types::Constant;
use kernbox_compiler::{ErrorSite, Routine};
use kernbox_runtime::RoutineCall;

use super::*;

const SPIN: &str = "(loop $again (call $poll) (br $again)) (i64.const 0)";

struct OnPoll<F>(F);

impl<F: FnMut() -> Result<(), Failure>> Embedder for OnPoll<F> {
    fn poll(&mut self) -> Result<(), Failure> {
        self.0()
    }
}

#[test]
fn a_poll_ends_the_call_at_the_time_limit_or_when_the_embedder_says() {
    let (program, limit) = (program(&[], 0, SPIN), Duration::from_millis(5));
    let limits = Limits::starting_now(Some(limit), None);
    assert_eq!(run_with(&program, words(&[]), limits, &mut Idle), Err(Failure::TimeLimit(limit)));
    let mut interrupting = OnPoll(|| Err(Failure::Interrupted));
    assert_eq!(run_with(&program, words(&[]), Limits::default(), &mut interrupting), Err(Failure::Interrupted));
}

#[test]
fn a_program_can_be_called_from_its_own_poll_and_from_many_threads() {
    let program = program(&[Memory::Parameter(0)], 5, "(call $poll) (i64.load8_u 0 (i64.const 0))");
    let call = |mut byte: [u8; 1], embedder: &mut dyn Embedder| {
        let mut frame = Frame::default();
        lend(&mut frame, &mut byte, false);
        assert_eq!(run_with(&program, frame, Limits::default(), embedder), Ok(byte[0].into()));
        Ok(())
    };
    thread::scope(|scope| {
        for own in 0..4 {
            scope.spawn(move || (0..2000).try_for_each(|_| call([own], &mut OnPoll(|| call([own + 100], &mut Idle)))));
        }
    });
}

#[test]
fn details_of_an_error_are_passed_directly_or_pushed() {
    let site = |count| ErrorSite::new(Constant::None, vec![INT; count]);
    let body = "(if (i32.wrap_i64 (local.get 0))
          (then (call $push (i64.const 1)) (call $push (i64.const 2)) (call $push (i64.const 3))))
        (call $fail (local.get 0) (i64.const 8) (i64.const 9)) (i64.const 0)";
    let program =
        Program::new(Compiled { errors: vec![site(1), site(3), site(4)], ..module(&[], 1, body, "") }).unwrap();
    for _ in 0..2 {
        assert_eq!(run(&program, words(&[0])), Err(Failure::Raised { site: 0, details: vec![8] }));
        assert_eq!(run(&program, words(&[1])), Err(Failure::Raised { site: 1, details: vec![1, 2, 3] }));
    }
    assert_fault(run(&program, words(&[2])), "needs 4 words");
}

#[test]
fn an_unknown_routine_goes_to_the_embedder() {
    struct Filler;
    impl Embedder for Filler {
        fn poll(&mut self) -> Result<(), Failure> {
            Ok(())
        }

        fn routine(&mut self, call: &mut RoutineCall) -> Result<(), Failure> {
            let byte = call.arguments[0].try_into().map_err(|_| call.raise("builtins.ValueError", "not a byte"))?;
            let handle = call.buffers.allocate(4, false)?;
            call.buffers.bytes_mut(handle)?.fill(byte);
            call.answer(handle);
            Ok(())
        }
    }
    let routine =
        Routine { id: kernbox_compiler::RoutineId::Repr, arguments: vec![INT], result: Type::Buffer, trace: vec![] };
    let body = "(call $push (local.get 0)) (call $routine (i64.const 0))
        (call $bind (i64.const 0) (call $pop)) (i64.load32_u 0 (i64.const 0))";
    let program =
        Program::new(Compiled { routines: vec![routine], ..module(&[Memory::Dynamic], 1, body, "") }).unwrap();
    let fill = |byte| run_with(&program, words(&[byte]), Limits::default(), &mut Filler);
    assert_eq!(fill(1), Ok(0x0101_0101));
    assert_eq!(
        fill(256),
        Err(Failure::Routine { index: 0, class: "builtins.ValueError", message: "not a byte".into() })
    );
    assert_fault(run(&program, words(&[1])), "no routine `text.repr`");
}

#[test]
fn recursion_is_safe_on_a_tiny_thread() {
    let body = "(if (result i64) (i64.eqz (local.get 0)) (then (i64.const 0))
        (else (i64.add (i64.const 1) (call $kernel (i64.sub (local.get 0) (i64.const 1))))))";
    let program = Program::new(Compiled { recursive: true, ..module(&[], 1, body, "") }).unwrap();
    let calls = move || [100_000, u64::MAX, 3].map(|depth| run(&program, words(&[depth])));
    let results = thread::Builder::new().stack_size(64 << 10).spawn(calls).unwrap().join().unwrap();
    assert_eq!(results, [Ok(100_000), Err(Failure::StackOverflow), Ok(3)]);
}

#[test]
fn the_ir_and_the_machine_code_can_be_read() {
    let body = "(i64x2.extract_lane 0 (f64x2.sqrt (i64x2.splat (local.get 0))))";
    let program = program(&[], 1, body);
    assert!(program.clif().unwrap().contains("sqrt"));
    assert!(program.assembly().unwrap().contains("sqrt"));
}
