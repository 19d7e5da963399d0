//! Lets the process exit while daemon threads are in our code.
//!
//! Before 3.14, CPython ends a thread that asks for the GIL during shutdown with `pthread_exit`, which glibc carries
//! out by unwinding its stack. Rust's frames would then drop Python objects without the GIL, or abort the process. Any
//! call of Python or NumPy may ask for the GIL, so no list of places would do. Instead such a thread sleeps for good at
//! the first of our frames that has anything to clean up, as every thread does from 3.14.

use std::time::Duration;

use pyo3::ffi;

/// Sleeps for good if the interpreter is gone, when even to ask for the GIL would crash.
#[inline]
pub fn stay_out_of_ended_interpreter() {
    // SAFETY: neither function needs the GIL, or an interpreter.
    if unsafe { ffi::Py_IsInitialized() == 0 && ffi::PyGILState_GetThisThreadState().is_null() } {
        sleep_until_exit();
    }
}

fn sleep_until_exit() -> ! {
    loop {
        std::thread::sleep(Duration::from_secs(3600));
    }
}

#[cfg(target_os = "linux")]
mod unwinding {
    use std::ffi::{c_int, c_void};

    /// `_UA_FORCE_UNWIND` of the Itanium ABI. A panic never has it.
    const IS_FORCED: c_int = 8;

    unsafe extern "C" {
        fn __real_rust_eh_personality(
            version: c_int,
            actions: c_int,
            class: u64,
            exception: *mut c_void,
            context: *mut c_void,
        ) -> c_int;
    }

    /// The unwinder calls this for each frame, in place of Rust's own personality routine; see `build.rs`.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn __wrap_rust_eh_personality(
        version: c_int,
        actions: c_int,
        class: u64,
        exception: *mut c_void,
        context: *mut c_void,
    ) -> c_int {
        if actions & IS_FORCED != 0 {
            super::sleep_until_exit();
        }
        // SAFETY: these are the unwinder's own arguments.
        unsafe { __real_rust_eh_personality(version, actions, class, exception, context) }
    }
}
