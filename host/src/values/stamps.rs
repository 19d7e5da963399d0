//! Notices that a class has gained or lost a member, or has another special method, since it was described.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::ffi::cpython::{is_mutable_class, version_of};
use crate::once::intern;
use crate::package::imported;

pub struct Stamp {
    /// The last version at which the class was seen to have the digest.
    version: AtomicU32,
    digest: isize,
}

impl Stamp {
    /// `None` for a class that cannot change.
    pub fn of(class: &Bound<PyType>) -> PyResult<Option<Self>> {
        is_mutable_class(class).then(|| Self::now(class)).transpose()
    }

    fn now(class: &Bound<PyType>) -> PyResult<Self> {
        // Any lookup gives it a version.
        class.getattr(intern!(class.py(), "__init__"))?;
        let version = version_of(class).into();
        let digest = imported!(class.py(), "kernbox._resolve.classes", "digest_of_members")?.call1((class,))?;
        Ok(Self { version, digest: digest.extract()? })
    }

    /// A quick way to learn that [`Self::holds`], which runs no Python.
    #[inline]
    pub fn plainly_holds(&self, class: &Bound<PyType>) -> bool {
        let version = version_of(class);
        version != 0 && version == self.version.load(Relaxed)
    }

    pub fn holds(&self, class: &Bound<PyType>) -> PyResult<bool> {
        if self.plainly_holds(class) {
            return Ok(true);
        }
        let Self { version, digest } = Self::now(class)?;
        if digest == self.digest {
            self.version.store(version.into_inner(), Relaxed);
        }
        Ok(digest == self.digest)
    }
}
