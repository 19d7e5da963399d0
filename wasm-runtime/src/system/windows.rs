//! Windows. Each `unsafe` function asks what its namesake for Unix does.

pub(crate) mod memory {
    use windows_sys::Win32::System::Memory::{
        MEM_COMMIT, MEM_DECOMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc, VirtualFree,
    };

    use crate::system::Descriptor;

    /// A view of a file cannot take the place of pages within a reservation, so a call gets a copy.
    pub const SHOWS_FILES: bool = false;

    pub fn reserve(bytes: usize) -> Option<*mut u8> {
        // SAFETY: the system chooses the address, so nothing is replaced.
        let start = unsafe { VirtualAlloc(std::ptr::null(), bytes, MEM_RESERVE, PAGE_NOACCESS) };
        (!start.is_null()).then_some(start.cast())
    }

    pub unsafe fn release(start: *mut u8, _bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
    }

    pub unsafe fn set_open(start: *mut u8, bytes: usize, is_open: bool) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match is_open {
                true => !VirtualAlloc(start.cast(), bytes, MEM_COMMIT, PAGE_READWRITE).is_null(),
                false => VirtualFree(start.cast(), bytes, MEM_DECOMMIT) != 0,
            }
        }
    }

    pub unsafe fn show_file(_start: *mut u8, _bytes: usize, _file: Descriptor) -> bool {
        false
    }

    /// Large pages need a privilege that users lack.
    pub fn prefer_huge_pages(_start: *mut u8, _bytes: usize) {}

    /// No heap shows a file, so none is watched.
    #[derive(Debug)]
    pub enum Watch {}

    impl Watch {
        pub fn new(_base: usize) -> Option<Self> {
            None
        }

        pub fn has_lost_a_page(&self) -> bool {
            match *self {}
        }
    }
}

/// A trap is an exception here. Handlers form a list, from which other code cannot take Wasmtime's.
pub mod signals {
    use wasmtime::{Config, Engine};

    pub(crate) fn new_engine(config: &Config) -> wasmtime::Result<Engine> {
        // Exceptions are dispatched through these tables, and Wasmtime refuses to go without.
        Engine::new(config.clone().native_unwind_info(true))
    }

    pub fn reclaim() {}

    pub(crate) fn unblock() {}
}

/// A process cannot fork.
pub mod forks {
    pub fn before(_hook: extern "C" fn()) {}

    pub(crate) unsafe fn in_child(_hook: extern "C" fn()) {}
}

/// No timer interrupts a thread here.
pub(crate) mod sampling {
    use std::io::{Error, ErrorKind, Result};

    #[derive(Clone, Copy)]
    pub struct Frame {
        pub address: usize,
    }

    impl Frame {
        pub unsafe fn caller(self) -> Self {
            unreachable!("only a timer makes a frame")
        }
    }

    pub enum Timer {}

    impl Timer {
        pub fn start(_observe: fn(Frame)) -> Result<Self> {
            Err(Error::new(ErrorKind::Unsupported, "kernels cannot be profiled on Windows"))
        }
    }

    pub fn append_to_perf_map(_lines: &str) -> Result<()> {
        Err(ErrorKind::Unsupported.into())
    }
}

pub(crate) mod folders {
    use std::fs::{self, File};
    use std::io;
    use std::path::{Path, PathBuf};

    use crate::system::Distrust;

    /// Access lists are not read, so the one place that is trusted is the user's own.
    pub struct PrivateFolder(PathBuf);

    impl PrivateFolder {
        pub fn create(path: &Path) -> io::Result<()> {
            fs::create_dir_all(path)
        }

        pub fn open(path: &Path) -> io::Result<Self> {
            let own = std::env::var_os("LOCALAPPDATA").map(fs::canonicalize).transpose()?;
            let real = fs::canonicalize(path)?;
            if !own.is_some_and(|own| real.starts_with(own)) {
                return Err(io::Error::other(Distrust("it is outside %LOCALAPPDATA%")));
            }
            Ok(Self(real))
        }

        /// Setting a file's time needs the right to write.
        pub fn open_file(&self, name: &str) -> io::Result<File> {
            File::options().read(true).write(true).open(self.0.join(name))
        }
    }
}
