//! What only CPython and NumPy know. The extension asks them, and the build for browsers carries its answers.

use std::sync::Arc;

use kernbox_compiler::Attributes;
use kernbox_compiler::types::Name;
use rustc_hash::FxHashMap;

use crate::{Json, items, object};

#[derive(Clone, Default)]
pub struct Environment {
    /// As in [`kernbox_compiler::Request`].
    pub python_release: u32,
    pub numpy_release: u32,
    /// `np.__version__`.
    pub numpy_version: Name,
    pub standard_attributes: Arc<FxHashMap<Name, Attributes>>,
    /// The bits of NumPy's ziggurats.
    pub layers: Vec<u64>,
    /// A state of MT19937 whose own words, which come last, are zero and all used up.
    pub twister_state: Vec<u64>,
}

impl Environment {
    pub fn to_bytes(&self) -> Vec<u8> {
        let sorted = |names: &Attributes| {
            let mut names: Vec<&str> = names.iter().map(|name| &**name).collect();
            names.sort_unstable();
            Json::from(names)
        };
        let attributes = self.standard_attributes.iter().map(|(class, names)| (class.to_string(), sorted(names)));
        let all = object! {
            python: self.python_release,
            numpy: self.numpy_release,
            numpy_version: &*self.numpy_version,
            attributes: Json::Object(attributes.collect()),
            layers: &self.layers[..],
            twister: &self.twister_state[..],
        };
        all.to_string().into_bytes()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let all: Json = serde_json::from_slice(bytes).ok()?;
        let names = |list| Arc::new(items(list).iter().filter_map(Json::as_str).map(Name::from).collect());
        let attributes = all["attributes"].as_object()?.iter().map(|(class, list)| (class[..].into(), names(list)));
        let words = |key: &str| items(&all[key]).iter().map(Json::as_u64).collect::<Option<_>>();
        Some(Self {
            python_release: all["python"].as_u64()? as u32,
            numpy_release: all["numpy"].as_u64()? as u32,
            numpy_version: all["numpy_version"].as_str()?.into(),
            standard_attributes: Arc::new(attributes.collect()),
            layers: words("layers")?,
            twister_state: words("twister")?,
        })
    }
}
