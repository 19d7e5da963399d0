//! The engine for `engine/js/engine.mjs`: bytes in, bytes out.
//!
//! The caller writes to the address that `reserve` gives, and calls `configure` once and `answer` for each request. Nothing
//! can unwind here, so after any exception it must make a new instance.

#![cfg(target_family = "wasm")]
#![allow(unsafe_code)]

use std::cell::{OnceCell, RefCell};

use kernbox_compiler::Watch;
use kernbox_engine::Environment;

// SAFETY: `engine.mjs` gives these, with these signatures. They only read the memory.
#[link(wasm_import_module = "caller")]
unsafe extern "C" {
    safe fn reply(start: *const u8, length: usize);
    safe fn panicked(start: *const u8, length: usize);
    /// Throws once the request has taken too long.
    safe fn check_time();
}

thread_local! {
    static GIVEN: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static ENVIRONMENT: OnceCell<Environment> = const { OnceCell::new() };
}

// SAFETY: here and below, nothing else in the module has the name.
#[unsafe(no_mangle)]
extern "C" fn reserve(length: usize) -> *mut u8 {
    GIVEN.set(vec![0; length]);
    GIVEN.with_borrow_mut(Vec::as_mut_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn configure() {
    std::panic::set_hook(Box::new(|panic| {
        let text = panic.to_string();
        panicked(text.as_ptr(), text.len());
    }));
    let environment = Environment::from_bytes(&GIVEN.take()).expect("the build has written the environment");
    ENVIRONMENT.with(|cell| _ = cell.set(environment));
}

#[unsafe(no_mangle)]
extern "C" fn answer() {
    let watch = Watch::new(|| {
        check_time();
        false
    });
    let bytes = ENVIRONMENT.with(|environment| {
        kernbox_engine::answer(&GIVEN.take(), environment.get().expect("`configure` comes first"), watch, None)
    });
    reply(bytes.as_ptr(), bytes.len());
}
