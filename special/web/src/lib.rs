//! The special functions for `kernbox/export/special.mjs`, which fills in the `Exchange` and calls `evaluate`.
//!
//! The module imports nothing. Nothing can unwind here, so after a trap the caller must make a new instance.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code)]

use std::cell::Cell;

use kernbox_special::{Complex64, Number, TooLarge, evaluate as by_name};

#[derive(Clone, Copy)]
#[repr(C)]
struct Exchange {
    /// The words of the arguments, and then the floats of the results.
    words: [u64; 10],
    /// In ASCII: the function's name, a colon, and `i`, `f` or `c` for the kind of each argument. Zeros follow.
    signature: [u8; 48],
}

thread_local! {
    static EXCHANGE: Cell<Exchange> = const { Cell::new(Exchange { words: [0; 10], signature: [0; 48] }) };
}

const UNKNOWN: i32 = -1;
/// The results are then the magnitude of an argument, and its limit.
const TOO_LARGE: i32 = -2;

// SAFETY: here and below, nothing else in the module has the name.
#[unsafe(no_mangle)]
extern "C" fn exchange() -> *mut u8 {
    EXCHANGE.with(Cell::as_ptr).cast()
}

/// Gives the number of results, or what went wrong.
#[unsafe(no_mangle)]
extern "C" fn evaluate() -> i32 {
    let mut exchange = EXCHANGE.get();
    let status = answer(&mut exchange).unwrap_or(UNKNOWN);
    EXCHANGE.set(exchange);
    status
}

fn answer(Exchange { words, signature }: &mut Exchange) -> Option<i32> {
    let (name, kinds) = std::ffi::CStr::from_bytes_until_nul(signature).ok()?.to_str().ok()?.split_once(':')?;
    let (mut given, mut arguments) = (words.iter().copied(), [Number::Whole(0); 5]);
    for (argument, kind) in arguments.iter_mut().zip(kinds.bytes()) {
        let first = given.next()?;
        *argument = match kind {
            b'f' => Number::Real(f64::from_bits(first)),
            b'c' => Number::Complex(Complex64::new(f64::from_bits(first), f64::from_bits(given.next()?))),
            _ => Number::Whole(first as i64),
        };
    }
    let mut store = |parts: &[f64]| words.iter_mut().zip(parts).for_each(|(word, part)| *word = part.to_bits());
    match by_name(name, arguments.get(..kinds.len())?)? {
        Ok(results) => {
            store(results.parts());
            Some(results.parts().len() as i32)
        }
        Err(TooLarge { magnitude, limit }) => {
            store(&[magnitude, limit]);
            Some(TOO_LARGE)
        }
    }
}
