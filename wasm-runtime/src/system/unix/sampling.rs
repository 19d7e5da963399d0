//! A timer of processor time that shows where it interrupted the process, and the file in which `perf` finds names.

use std::ffi::{c_int, c_void};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::null_mut;
use std::sync::OnceLock;

const MICROSECONDS: libc::suseconds_t = 1000;

static OBSERVER: OnceLock<fn(Frame)> = OnceLock::new();

unsafe extern "C" {
    // The `libc` crate lacks it for some systems.
    fn setitimer(which: c_int, new: *const libc::itimerval, old: *mut libc::itimerval) -> c_int;
}

/// Where a function is running.
#[derive(Clone, Copy)]
pub struct Frame {
    pub address: usize,
    pointer: usize,
}

impl Frame {
    /// Its address is within the instruction that made the call.
    ///
    /// # Safety
    ///
    /// The function and its caller must keep frame pointers.
    pub unsafe fn caller(self) -> Self {
        // SAFETY: on both architectures the pointer is to the caller's, which the return address follows.
        let [pointer, after] = unsafe { std::ptr::with_exposed_provenance::<[usize; 2]>(self.pointer).read() };
        Self { address: after.wrapping_sub(1), pointer }
    }
}

extern "C" fn handle(_signal: c_int, _details: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: with `SA_SIGINFO` this is the context of the code that was interrupted.
    let machine = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
    #[cfg(target_os = "macos")]
    // SAFETY: it is valid as long as the context is.
    let state = unsafe { &(**machine).__ss };
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    let registers = [libc::REG_RIP, libc::REG_RBP].map(|register| machine.gregs[register as usize]);
    #[cfg(all(target_os = "linux", target_arch = "aarch64"))]
    let registers = [machine.pc, machine.regs[29]];
    #[cfg(all(target_os = "macos", target_arch = "x86_64"))]
    let registers = [state.__rip, state.__rbp];
    #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
    let registers = [state.__pc, state.__fp];
    let [address, pointer] = registers.map(|register| register as usize);
    OBSERVER.get().inspect(|observe| observe(Frame { address, pointer }));
}

/// It holds the handler and the timer that another profiler may have had, and gives them back.
pub struct Timer(libc::sigaction, libc::itimerval);

impl Timer {
    /// Every timer has the first one's observer, which may do only what a signal handler may.
    pub fn start(observe: fn(Frame)) -> io::Result<Self> {
        OBSERVER.get_or_init(|| observe);
        let interval = libc::timeval { tv_sec: 0, tv_usec: MICROSECONDS };
        // SAFETY: zeros are valid for both structures, and the handler has the signature of `SA_SIGINFO`.
        unsafe {
            let (mut action, mut earlier, mut timer): (libc::sigaction, _, _) = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
            if libc::sigaction(libc::SIGPROF, &action, &mut earlier) != 0 {
                return Err(io::Error::last_os_error());
            }
            let ours = libc::itimerval { it_interval: interval, it_value: interval };
            let failure = (setitimer(libc::ITIMER_PROF, &ours, &mut timer) != 0).then(io::Error::last_os_error);
            let started = Self(earlier, timer);
            failure.map_or(Ok(started), Err)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: these are the settings that `start` found.
        unsafe {
            setitimer(libc::ITIMER_PROF, &std::mem::zeroed(), null_mut());
            // This discards a signal that is still on its way, which by default would end the process.
            libc::signal(libc::SIGPROF, libc::SIG_IGN);
            libc::sigaction(libc::SIGPROF, &self.0, null_mut());
            setitimer(libc::ITIMER_PROF, &self.1, null_mut());
        }
    }
}

pub fn append_to_perf_map(lines: &str) -> io::Result<()> {
    let mut options = std::fs::OpenOptions::new();
    options.append(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options.open(format!("/tmp/perf-{}.map", std::process::id()))?.write_all(lines.as_bytes())
}
