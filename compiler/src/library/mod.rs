//! The functions and classes that kernels can use, which are written in the kernel language in
//! `library/`. An entry is parsed when it is first used, so the library's size costs nothing.

mod index;
pub(crate) mod names;

use std::sync::OnceLock;

pub(crate) use index::{File, Index, Item, ItemKind};

/// The modules whose members a resolver answers with `Constant::Library`.
pub const MODULES: &[&str] = &[
    "builtins",
    "math",
    "cmath",
    "array",
    "bisect",
    "collections",
    "functools",
    "datetime",
    "mmap",
    "time",
    "warnings",
    "dataclasses",
    "heapq",
    "itertools",
    "operator",
    "random",
    "numpy",
    "numpy.exceptions",
    "numpy.linalg",
    "numpy.fft",
    "numpy.polynomial",
    "numpy.polynomial.polynomial",
    "numpy.polynomial.polyutils",
    "numpy.random",
    "numpy.lib",
    "numpy.lib.stride_tricks",
    "scipy",
    "scipy.linalg",
    "scipy.special",
    "kernbox",
    "kernbox.typed",
];

/// The class of a tuple whose length only running tells. Its one field is a list.
pub const VARIABLE_TUPLE: &str = "builtins._variable.tuple";

/// Whether the loads and stores in this file of the library are those of random generators' own buffers.
pub(crate) fn steps_random_generators(filename: &str) -> bool {
    filename.ends_with("random/bits.py")
}

/// Whether a function of the library may have a container half changed, or rely on its staying as it is.
pub(crate) fn works_within_containers(filename: &str, function: &str) -> bool {
    (filename.contains("containers/") || filename.ends_with("bytearrays.py")) && function != "__iter__"
}

const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/library_files.rs"));

static INDEX: OnceLock<Index> = OnceLock::new();

pub(crate) fn index() -> &'static Index {
    INDEX.get_or_init(|| Index::new(EMBEDDED.iter().copied()))
}

/// Every qualified name that the library implements, with the first line of its docstring.
pub fn entries() -> Vec<(String, String)> {
    let written = index().registered().map(|(name, item)| (name.to_owned(), item.summary().to_owned()));
    let built_in = names::built_in().map(|name| (name, String::new()));
    let mut entries: Vec<_> = written.chain(built_in).filter(|(name, _)| !name.starts_with("hook.")).collect();
    entries.sort();
    entries.dedup_by(|later, earlier| later.0 == earlier.0);
    entries
}

/// Replaces the built-in library's files, as (path below `library/`, text), before its first use.
pub fn replace_sources(files: Vec<(String, String)>) {
    INDEX.get_or_init(|| Index::new(files.into_iter().map(|(path, text)| (&*path.leak(), &*text.leak()))));
}

/// The supported name that is most like `prefix.member`, if any is close.
pub(crate) fn nearest(prefix: &str, member: &str) -> Option<String> {
    let methods = index().named(prefix).into_iter().flat_map(|class| index().method_names(class)).map(str::to_owned);
    let supported = entries().into_iter().filter(|(_, summary)| summary != "Refused.");
    let entries = supported.filter_map(|(name, _)| Some(name.strip_prefix(prefix)?.strip_prefix('.')?.to_owned()));
    closest(member, entries.chain(methods).filter(|candidate| !candidate.starts_with('_')))
}

pub(crate) fn closest<T: AsRef<str>>(name: &str, candidates: impl Iterator<Item = T>) -> Option<T> {
    let scored = candidates.map(|candidate| (strsim::jaro_winkler(name, candidate.as_ref()), candidate));
    scored.filter(|(score, _)| *score > 0.7).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
