//! From a text and the types of a call to all that can be shown of its compilation, and to a module for JavaScript.
//!
//! It knows neither CPython nor Wasmtime, and runs no code, so it also builds for `wasm32`. [`answer`] is the whole of it
//! as bytes in and bytes out: for a page's worker, for Pyodide and for the playground's server. `kernbox compile` has a
//! sandbox read its text, and starts at [`Text::build`].

mod analysis;
mod build;
mod datum;
mod descriptions;
mod environment;
mod export;
pub mod listings;
mod reading;
mod requests;
mod ufuncs;

pub use build::{Argument, Build, Text};
pub use datum::Datum;
pub use environment::Environment;
pub use export::{Exported, Obstacle, special_section};
pub use requests::{NativeView, answer};
use serde_json::Value as Json;

type Outcome<T> = Result<T, kernbox_compiler::Diagnostic>;

fn refusal(message: impl Into<String>, hint: impl Into<String>) -> kernbox_compiler::Diagnostic {
    kernbox_compiler::Diagnostic { code: "unsupported", message: message.into(), hint: hint.into(), trace: Vec::new() }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// An object of JSON. `json!` would make a copy of the serialiser for each type, and the wheel and the page are both
/// short of room.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        $crate::with($crate::Json::Object(Default::default()), &mut [$((stringify!($key), $crate::Json::from($value))),*])
    };
}
use object;

#[inline(never)]
fn with(mut object: Json, more: &mut [(&str, Json)]) -> Json {
    for (key, value) in more {
        object[*key] = value.take();
    }
    object
}

/// Those of a list, and none of anything else.
fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn size(number: &Json) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}
