//! The names that the compiler itself provides: scalar types, exceptions and a few builtins.

use crate::types::Number;

/// Functions and classes that are implemented in `lower/intrinsics/builtins.rs`.
pub const BUILTINS: &[&str] = &[
    "builtins.bool",
    "builtins.callable",
    "builtins.complex",
    "builtins.float",
    "builtins.getattr",
    "builtins.hasattr",
    "builtins.int",
    "builtins.isinstance",
    "builtins.issubclass",
    "builtins.len",
    "builtins.setattr",
    "builtins.slice",
    "builtins.super",
    "builtins.tuple",
    "builtins.type",
    "functools.partial",
    "dataclasses.replace",
    "numpy.dtype",
    "operator.index",
];

/// Classes and values that can be named but not called.
const MARKERS: &[&str] = &[
    "builtins.NoneType",
    "builtins.NotImplemented",
    "builtins.object",
    "numpy.complexfloating",
    "numpy.floating",
    "numpy.generic",
    "numpy.inexact",
    "numpy.integer",
    "numpy.ndarray",
    "numpy.number",
    "numpy.signedinteger",
    "numpy.unsignedinteger",
];

/// Each exception class with its base.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("builtins.BaseException", ""),
    ("builtins.Exception", "builtins.BaseException"),
    ("builtins.GeneratorExit", "builtins.BaseException"),
    ("builtins.KeyboardInterrupt", "builtins.BaseException"),
    ("builtins.SystemExit", "builtins.BaseException"),
    ("builtins.ArithmeticError", "builtins.Exception"),
    ("builtins.FloatingPointError", "builtins.ArithmeticError"),
    ("builtins.OverflowError", "builtins.ArithmeticError"),
    ("builtins.ZeroDivisionError", "builtins.ArithmeticError"),
    ("builtins.AssertionError", "builtins.Exception"),
    ("builtins.AttributeError", "builtins.Exception"),
    ("builtins.BufferError", "builtins.Exception"),
    ("builtins.EOFError", "builtins.Exception"),
    ("builtins.ImportError", "builtins.Exception"),
    ("builtins.LookupError", "builtins.Exception"),
    ("builtins.IndexError", "builtins.LookupError"),
    ("builtins.KeyError", "builtins.LookupError"),
    ("builtins.MemoryError", "builtins.Exception"),
    ("builtins.NameError", "builtins.Exception"),
    ("builtins.UnboundLocalError", "builtins.NameError"),
    ("builtins.OSError", "builtins.Exception"),
    ("builtins.ConnectionError", "builtins.OSError"),
    ("builtins.FileExistsError", "builtins.OSError"),
    ("builtins.FileNotFoundError", "builtins.OSError"),
    ("builtins.PermissionError", "builtins.OSError"),
    ("builtins.TimeoutError", "builtins.OSError"),
    ("builtins.RuntimeError", "builtins.Exception"),
    ("builtins.NotImplementedError", "builtins.RuntimeError"),
    ("builtins.RecursionError", "builtins.RuntimeError"),
    ("builtins.StopIteration", "builtins.Exception"),
    ("builtins.TypeError", "builtins.Exception"),
    ("builtins.ValueError", "builtins.Exception"),
    ("builtins.UnicodeError", "builtins.ValueError"),
    ("builtins.UnicodeDecodeError", "builtins.UnicodeError"),
    ("builtins.UnicodeEncodeError", "builtins.UnicodeError"),
    ("builtins.Warning", "builtins.Exception"),
    ("builtins.DeprecationWarning", "builtins.Warning"),
    ("builtins.FutureWarning", "builtins.Warning"),
    ("builtins.PendingDeprecationWarning", "builtins.Warning"),
    ("builtins.ResourceWarning", "builtins.Warning"),
    ("builtins.RuntimeWarning", "builtins.Warning"),
    ("builtins.UserWarning", "builtins.Warning"),
    ("dataclasses.FrozenInstanceError", "builtins.AttributeError"),
    ("numpy.exceptions.AxisError", "builtins.ValueError"),
    ("numpy.exceptions.ComplexWarning", "builtins.RuntimeWarning"),
    ("numpy.exceptions.RankWarning", "builtins.RuntimeWarning"),
    ("numpy.linalg.LinAlgError", "builtins.ValueError"),
];

/// The number that a name such as `numpy.float32` or `numpy.intp` makes.
pub fn scalar_type(name: &str) -> Option<Number> {
    let name = name.strip_prefix("numpy.")?;
    Number::from_name(name)
        .or_else(|| Number::ALIASES.iter().find(|(alias, _)| *alias == name).map(|(_, number)| *number))
}

/// An exception class and then its bases; empty for any other name.
pub fn exception_lineage(name: &str) -> impl Iterator<Item = &'static str> {
    let entry = |name: &str| EXCEPTIONS.iter().find(|(class, _)| *class == name);
    let second_bases =
        if name == "numpy.exceptions.AxisError" { &["builtins.IndexError", "builtins.LookupError"][..] } else { &[] };
    std::iter::successors(entry(name), move |(_, base)| entry(base))
        .map(|(class, _)| *class)
        .chain(second_bases.iter().copied())
}

pub fn is_built_in_class(name: &str) -> bool {
    let others = [
        "callable",
        "getattr",
        "hasattr",
        "isinstance",
        "issubclass",
        "len",
        "index",
        "partial",
        "NotImplemented",
        "replace",
        "setattr",
    ];
    scalar_type(name).is_some() || (is_built_in(name) && !others.contains(&name.rsplit('.').next().unwrap_or(name)))
}

pub fn is_built_in(name: &str) -> bool {
    BUILTINS.contains(&name) || MARKERS.contains(&name) || exception_lineage(name).next().is_some()
}

pub fn built_in() -> impl Iterator<Item = String> {
    let scalars = Number::ALL.into_iter().map(Number::name).chain(Number::ALIASES.iter().map(|(alias, _)| *alias));
    let others = BUILTINS.iter().chain(MARKERS).chain(EXCEPTIONS.iter().map(|(class, _)| class));
    scalars.map(|name| format!("numpy.{name}")).chain(others.map(|name| (*name).to_owned()))
}
