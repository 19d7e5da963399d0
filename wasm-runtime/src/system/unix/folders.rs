//! Folders that are private by their owner and mode.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use rustix::fs::{Mode, OFlags, open, openat};

use crate::system::Distrust;

/// Files are opened through the handle, so the folder cannot be swapped after it was checked.
pub struct PrivateFolder(File);

impl PrivateFolder {
    pub fn create(path: &Path) -> io::Result<()> {
        DirBuilder::new().mode(0o700).recursive(true).create(path)
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        private(open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?.into()).map(Self)
    }

    /// Does not wait for the writer of a pipe.
    pub fn open_file(&self, name: &str) -> io::Result<File> {
        private(openat(&self.0, name, OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
    }
}

fn private(file: File) -> io::Result<File> {
    let metadata = file.metadata()?;
    // SAFETY: `geteuid` takes nothing and cannot fail.
    if metadata.uid() != unsafe { libc::geteuid() } {
        return Err(io::Error::other(Distrust("it belongs to another user")));
    }
    if metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other(Distrust("other users can write to it")));
    }
    Ok(file)
}
