//! The cache's files. Machine code is loaded from them, so they and their folder must be the user's alone.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::system::Distrust;
use crate::system::folders::PrivateFolder;

const EXTENSION: &str = ".kbcode";

pub(super) struct Folder<'a> {
    path: &'a Path,
    handle: PrivateFolder,
}

pub(super) struct Entry {
    used: SystemTime,
    path: PathBuf,
    pub bytes: u64,
}

pub(super) fn is_distrust(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Distrust>())
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path) -> io::Result<Self> {
        Ok(Self { path, handle: PrivateFolder::open(path)? })
    }

    pub fn create(path: &'a Path) -> io::Result<Self> {
        PrivateFolder::create(path)?;
        Self::open(path)
    }

    /// At most `limit` bytes of an entry, which then counts as just used.
    pub fn read(&self, name: &str, limit: u64) -> io::Result<Vec<u8>> {
        let file = self.handle.open_file(&format!("{name}{EXTENSION}"))?;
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
