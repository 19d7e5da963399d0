//! The cache's files. Machine code is loaded from them, so they and their folder must be the user's alone.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const EXTENSION: &str = ".kbcode";

pub(super) struct Folder<'a> {
    path: &'a Path,
    /// Entries are opened through this, so the folder cannot be swapped after it was checked.
    #[cfg(unix)]
    handle: File,
}

pub(super) struct Entry {
    used: SystemTime,
    path: PathBuf,
    pub bytes: u64,
}

/// A file or folder into which someone else could have put code.
#[derive(Debug)]
struct Distrust(&'static str);

impl std::fmt::Display for Distrust {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0)
    }
}

impl std::error::Error for Distrust {}

pub(super) fn is_distrust(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Distrust>())
}

#[cfg(unix)]
impl<'a> Folder<'a> {
    pub fn open(path: &'a Path) -> io::Result<Self> {
        let flags = rustix::fs::OFlags::DIRECTORY | rustix::fs::OFlags::CLOEXEC;
        Ok(Self { path, handle: private(rustix::fs::open(path, flags, rustix::fs::Mode::empty())?.into())? })
    }

    /// Does not wait for the writer of a pipe.
    fn open_entry(&self, name: &str) -> io::Result<File> {
        use rustix::fs::{Mode, OFlags};
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        private(rustix::fs::openat(&self.handle, name, flags, Mode::empty())?.into())
    }
}

#[cfg(unix)]
fn private(file: File) -> io::Result<File> {
    use std::os::unix::fs::MetadataExt;
    let metadata = file.metadata()?;
    if metadata.uid() != crate::system::user_id() {
        return Err(io::Error::other(Distrust("it belongs to another user")));
    }
    if metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other(Distrust("other users can write to it")));
    }
    Ok(file)
}

/// Access lists are not read, so the one folder that is trusted is the user's own.
#[cfg(not(unix))]
impl<'a> Folder<'a> {
    pub fn open(path: &'a Path) -> io::Result<Self> {
        let own = std::env::var_os("LOCALAPPDATA").map(fs::canonicalize).transpose()?;
        let real = fs::canonicalize(path)?;
        if !own.is_some_and(|own| real.starts_with(own)) {
            return Err(io::Error::other(Distrust("it is outside %LOCALAPPDATA%")));
        }
        Ok(Self { path })
    }

    fn open_entry(&self, name: &str) -> io::Result<File> {
        File::options().read(true).write(true).open(self.path.join(name))
    }
}

impl<'a> Folder<'a> {
    pub fn create(path: &'a Path) -> io::Result<Self> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path)?;
        Self::open(path)
    }

    /// At most `limit` bytes of an entry, which then counts as just used.
    pub fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.open_entry(&format!("{name}{EXTENSION}"))?;
        let mut bytes = Vec::new();
        (&file).take(limit.min(file.metadata()?.len())).read_to_end(&mut bytes)?;
        // A read-only cache is still of use.
        file.set_modified(SystemTime::now()).ok();
        Ok(bytes)
    }

    /// Readers see the old entry or the new one. A file that a killed writer leaves ages out as an entry.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix("partial-").suffix(EXTENSION).tempfile_in(self.path)?;
        file.write_all(bytes)?;
        file.persist(self.path.join(format!("{name}{EXTENSION}")))?;
        Ok(())
    }

    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        let ours = fs::read_dir(self.path)?.flatten().filter_map(|entry| {
            entry.file_name().to_str()?.strip_suffix(EXTENSION)?;
            let metadata = entry.metadata().ok().filter(|metadata| !metadata.is_dir())?;
            Some(Entry { used: metadata.modified().ok()?, path: entry.path(), bytes: metadata.len() })
        });
        Ok(ours.collect())
    }

    /// Keeps only the most recently used entries that come to less than this many bytes.
    pub fn trim_to(&self, bytes: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        entries.sort_unstable_by_key(|entry| std::cmp::Reverse(entry.used));
        let mut total = 0u64;
        for entry in entries {
            total = total.saturating_add(entry.bytes);
            if total >= bytes
                && let Err(error) = fs::remove_file(&entry.path)
                && error.kind() != ErrorKind::NotFound
            {
                return Err(error);
            }
        }
        Ok(())
    }
}
