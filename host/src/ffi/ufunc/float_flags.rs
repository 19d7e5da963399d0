//! The processor's record of floating-point exceptions, from which NumPy makes its warnings.

use std::ffi::c_int;

/// The C library ignores the bits that are not flags.
const ALL: c_int = 0x3f;

// SAFETY: these are the declarations of `<fenv.h>`, and the functions touch only the status register.
unsafe extern "C" {
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    safe fn fetestexcept(flags: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
}

#[cfg(not(all(target_arch = "x86_64", unix)))]
pub fn raised() -> c_int {
    fetestexcept(ALL)
}

/// `fetestexcept` would also read the flags of the x87 unit, which is slow and which kernels never use.
#[cfg(all(target_arch = "x86_64", unix))]
#[inline]
pub fn raised() -> c_int {
    let mut register: c_int = 0;
    // SAFETY: this writes four bytes to `register`. Its flags have the values that `<fenv.h>` gives them.
    unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack, preserves_flags)) };
    register & ALL
}

/// Clears the flags that have been raised since `before` was read.
#[inline]
pub fn restore(before: c_int) {
    let new = raised() & !before & WARNED_OF;
    if new != 0 {
        feclearexcept(new);
    }
}

/// Nearly every loop raises "inexact", and NumPy never looks at it.
const WARNED_OF: c_int = if cfg!(all(target_arch = "x86_64", unix)) { ALL & !0x22 } else { ALL };
