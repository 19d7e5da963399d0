//! Keeps Cranelift's machine code on disk.
//!
//! An entry is named by a digest of the Wasm module and of the engine's version, settings and processor. The
//! module is compiled from source every time, so whatever changes a kernel changes its key, and nothing goes stale.

mod folder;

use std::hash::{Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module};

use folder::Folder;

/// Starts every entry and every key. The checksum of the key and the code follows it, and then the code.
const FORMAT: &[u8] = b"kernbox code 1\n";

pub struct Cache {
    path: PathBuf,
    limit: u64,
    /// The bytes that this process may add before it measures the folder again.
    allowance: AtomicU64,
}

/// What a cache holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub entries: usize,
    pub bytes: u64,
}

impl Cache {
    /// Touches nothing yet. `limit` bounds the bytes of all entries.
    pub fn new(path: PathBuf, limit: u64) -> Self {
        Self { path, limit, allowance: AtomicU64::new(0) }
    }

    /// Why code from this folder cannot be trusted, if it exists and that is so.
    pub fn distrust(&self) -> Option<String> {
        Folder::open(&self.path).err().filter(folder::is_distrust).map(|error| error.to_string())
    }

    pub fn contents(&self) -> io::Result<Contents> {
        let entries = self.existing()?.map_or(Ok(Vec::new()), |folder| folder.entries())?;
        Ok(Contents { entries: entries.len(), bytes: entries.iter().map(|entry| entry.bytes).sum() })
    }

    /// Removes the entries and no other file, and returns what they were.
    pub fn clear(&self) -> io::Result<Contents> {
        let contents = self.contents()?;
        self.existing()?.map(|folder| folder.trim_to(0)).transpose()?;
        Ok(contents)
    }

    /// The module, and whether it was found here. Any trouble with the folder or an entry means compiling it.
    pub(crate) fn module(&self, engine: &Engine, wasm: &[u8]) -> wasmtime::Result<(Module, bool)> {
        let mut key = Key(Sha256::new());
        (FORMAT, env!("CARGO_PKG_VERSION"), engine.precompile_compatibility_hash(), wasm).hash(&mut key);
        let name = format!("{:x}", key.0.finalize());
        if let Some(module) = self.load(engine, &name) {
            return Ok((module, true));
        }
        let module = Module::from_binary(engine, wasm)?;
        self.store(&name, &module.serialize()?).ok();
        Ok((module, false))
    }

    fn existing(&self) -> io::Result<Option<Folder<'_>>> {
        match Folder::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    #[allow(unsafe_code)]
    fn load(&self, engine: &Engine, name: &str) -> Option<Module> {
        let bytes = Folder::open(&self.path).ok()?.read(name, self.limit).ok()?;
        let (expected, code) = bytes.strip_prefix(FORMAT)?.split_first_chunk()?;
        // SAFETY: only this user can have written the file, and the checksum shows that it is what `store` wrote
        // for this module and engine.
        (checksum(name, code) == *expected).then(|| unsafe { Module::deserialize(engine, code) })?.ok()
    }

    fn store(&self, name: &str, code: &[u8]) -> io::Result<()> {
        let entry = [FORMAT, &checksum(name, code), code].concat();
        let Some(room) = self.limit.checked_sub(entry.len() as u64) else { return Ok(()) };
        let folder = Folder::create(&self.path)?;
        if self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(entry.len() as u64)).is_err() {
            // Listing a full folder takes longer than compiling, so this makes room for many entries. Other
            // processes may count on the same room, which bounds how far they can overshoot.
            let allowance = room / 16;
            folder.trim_to(room - allowance)?;
            self.allowance.store(allowance, Relaxed);
        }
        folder.write(name, &entry)
    }
}

/// It covers the name, so that an entry cannot pass for another.
fn checksum(name: &str, code: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(name).chain_update(code).finalize().into()
}

/// Wasmtime describes an engine only through `Hash`.
struct Key(Sha256);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        u64::from_le_bytes(*self.0.clone().finalize().first_chunk().expect("a digest has 32 bytes"))
    }
}
