use super::*;

/// `array[index]`, for one array of bytes and an index.
const LOAD: &str = "(i64.load8_u 0 (i64.add (local.get 1) (local.get 5)))";

fn array_and_index(bytes: *mut [u8], writable: bool, index: u64) -> Frame {
    let mut frame = Frame::default();
    lend(&mut frame, bytes, writable);
    frame.push(index);
    frame
}

/// Wasmtime does not promise that growing by nothing refreshes a memory's base and length.
#[test]
fn a_pooled_instance_sees_the_address_and_length_of_each_new_array() {
    let body = "(global.set $calls (i64.add (global.get $calls) (i64.const 1000)))";
    let body = format!("{body} (i64.add (global.get $calls) {LOAD})");
    let program = Program::new(module(&[Memory::Parameter(0)], 6, &body, "(global $calls (mut i64) (i64.const 0))"));
    let (program, mut long, mut short) = (program.unwrap(), [1, 2, 3, 4], [9]);
    assert_eq!(run(&program, array_and_index(&mut short, false, 0)), Ok(1009));
    assert_eq!(run(&program, array_and_index(&mut long, false, 3)), Ok(2004));
    assert_fault(run(&program, array_and_index(&mut long[..3], false, 3)), "out of bounds");
    // The instance that trapped is gone, so the count starts again.
    assert_eq!(run(&program, array_and_index(&mut long, false, 0)), Ok(1001));
}

/// Wasmtime does not promise to check only the address when the rest of an access falls in the guard.
#[test]
fn a_slot_with_a_reach_stays_within_its_buffer() {
    let with_offset = |offset: u32| {
        let body = format!("(i64.store 1 offset={offset} (local.get 5) (i64.const -1)) (i64.const 0)");
        let compiled = module(&[Memory::Parameter(0)], 6, &body, r#"(memory (export "memory1") i64 0)"#);
        Program::new(Compiled { memories: vec![Memory::Parameter(0), Memory::Follower(0)], ..compiled })
    };
    let (program, mut bytes) = (with_offset(8).unwrap(), [0; 32]);
    assert_fault(run(&program, array_and_index(&mut bytes[..20], true, 5)), "out of bounds");
    assert_fault(run(&program, array_and_index(&mut bytes[..20], true, u64::MAX)), "out of bounds");
    assert_fault(run(&program, array_and_index(&mut bytes[..20], false, 4)), "out of bounds");
    assert_eq!(run(&program, array_and_index(&mut bytes[..15], true, 0)), Ok(0));
    assert_eq!(run(&program, array_and_index(&mut bytes[..20], false, 0)), Ok(0));
    assert_eq!(bytes, [0; 32]);
    assert_eq!(run(&program, array_and_index(&mut bytes[..20], true, 4)), Ok(0));
    assert_eq!(bytes, std::array::from_fn(|index| if (12..20).contains(&index) { 255 } else { 0 }));
    assert!(with_offset(4089).is_err_and(|error| error.to_string().contains("reaches too far")));
}

#[test]
fn a_slot_can_be_rebound_inside_a_loop() {
    let body = "(local.set $a (local.get 0)) (local.set $b (i64.const 2))
        (loop $again
          (call $bind (i64.const 0) (local.get $a))
          (local.set $c (i64.add (i64.mul (local.get $c) (i64.const 10)) (i64.load8_u 0 (i64.const 0))))
          (local.set $a (local.get 5))
          (br_if $again (i64.ne (local.tee $b (i64.sub (local.get $b) (i64.const 1))) (i64.const 0))))
        (local.get $c)";
    let (mut frame, mut first, mut second) = (Frame::default(), [4], [2]);
    lend(&mut frame, &mut first, false);
    lend(&mut frame, &mut second, false);
    assert_eq!(run(&program(&[Memory::Dynamic], 10, body), frame), Ok(42));
}

#[test]
fn a_dynamic_slot_forgets_the_last_call() {
    let body = "(if (i32.wrap_i64 (local.get 5)) (then (call $bind (i64.const 0) (local.get 0)))) (memory.size 0)";
    let (program, mut bytes) = (program(&[Memory::Dynamic], 6, body), [0; 7]);
    assert_eq!(run(&program, array_and_index(&mut bytes, true, 1)), Ok(7));
    assert_eq!(run(&program, array_and_index(&mut bytes, true, 0)), Ok(0));
}

#[test]
fn no_kind_of_store_reaches_a_read_only_array() {
    for store in [
        "(i64.store8 0 (i64.const 0) (i64.const 1))",
        "(f32.store 0 (i64.const 0) (f32.const 1))",
        "(v128.store 0 (i64.const 0) (v128.const i64x2 1 1))",
        "(v128.store8_lane 0 0 (i64.const 0) (v128.const i64x2 1 1))",
        "(memory.fill 0 (i64.const 0) (i32.const 1) (i64.const 4))",
        "(memory.copy 0 0 (i64.const 0) (i64.const 15) (i64.const 1))",
    ] {
        let program = program(&[Memory::Parameter(0)], 6, &format!("{store} (i64.const 0)"));
        let original: [u8; 16] = std::array::from_fn(|index| index as u8);
        let mut bytes = original;
        assert_fault(run(&program, array_and_index(&mut bytes, false, 0)), "out of bounds");
        assert_eq!(bytes, original);
        assert_eq!(run(&program, array_and_index(&mut bytes, true, 0)), Ok(0));
        assert_ne!(bytes, original);
    }
}

#[test]
fn constants_can_be_read_but_not_written() {
    let with_constants = |body| Compiled { constants: vec![5, 6], ..module(&[Memory::Constants], 0, body, "") };
    let read = Program::new(with_constants("(i64.load8_u 0 (i64.const 1))")).unwrap();
    assert_eq!(run(&read, words(&[])), Ok(6));
    let write = Program::new(with_constants("(i64.store8 0 (i64.const 1) (i64.const 0)) (i64.const 0)")).unwrap();
    assert_fault(run(&write, words(&[])), "out of bounds");
}

#[test]
fn arrays_share_a_handle_exactly_when_they_share_a_byte() {
    let body = "(if (result i64) (i64.eq (local.get 0) (local.get 5))
        (then (i64.add (i64.mul (memory.size 0) (i64.const 100)) (i64.sub (local.get 1) (local.get 6))))
        (else (i64.const 0)))";
    let (program, mut bytes) = (program(&[Memory::Parameter(0)], 10, body), [0; 10]);
    let base = bytes.as_mut_ptr();
    for (first, second, expected) in [(3..9, 1..4, 802), (4..9, 1..4, 0), (2..3, 0..10, 1002), (3..3, 1..6, 0)] {
        let mut frame = Frame::default();
        for range in [first, second] {
            lend(&mut frame, std::ptr::slice_from_raw_parts_mut(base.wrapping_add(range.start), range.len()), true);
        }
        assert_eq!(run(&program, frame), Ok(expected));
    }
}

#[test]
fn a_store_through_one_slot_is_seen_through_another() {
    let body = "(local.set $a (i64.load8_u 1 (i64.const 0)))
        (i64.store8 0 (i64.const 0) (i64.const 7))
        (i64.add (local.get $a) (i64.load8_u 1 (i64.const 0)))";
    let (mut frame, mut bytes) = (Frame::default(), [1u8]);
    let bytes: *mut [u8] = &mut bytes;
    lend(&mut frame, bytes, true);
    lend(&mut frame, bytes, false);
    assert_eq!(run(&program(&[Memory::Parameter(0), Memory::Parameter(5)], 10, body), frame), Ok(8));
}

#[test]
fn an_extent_covers_negative_strides_and_refuses_to_wrap() {
    let extent = |shape, strides| Geometry { shape, strides, item_size: 8 }.extent(1000);
    assert_eq!(extent(&[3, 2], &[-16, 8]), Some(968..1016));
    assert_eq!(extent(&[3, 0], &[-16, 8]), Some(1000..1000));
    assert_eq!(extent(&[200], &[-8]), None);
    assert_eq!(extent(&[usize::MAX], &[8]), None);
}

#[test]
fn modules_that_break_the_abi_are_refused() {
    let refusal = |compiled| Program::new(compiled).err().map(|error| format!("{error:#}")).unwrap_or_default();
    let with = |fields| module(&[Memory::Dynamic], 0, "(i64.const 0)", fields);
    assert!(refusal(with("(memory 1)")).contains("is not `(memory i64 0)`"));
    assert!(refusal(with(r#"(export "memory1" (memory 0))"#)).contains("exported as"));
    assert!(refusal(with("(func $first) (start $first)")).contains("start"));
    assert!(refusal(Compiled { memories: vec![], ..with("") }).contains("number of memories"));
    assert!(refusal(Compiled { memories: vec![Memory::Parameter(0)], ..with("") }).contains("missing parameter"));
    assert!(refusal(Compiled { result: Type::NONE, ..with("") }).contains("does not return"));
}
