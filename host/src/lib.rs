//! Binds kernbox to CPython and NumPy, as the module `kernbox._native`.
//!
//! What happens on every call is here: typing and encoding arguments, checking captured values,
//! decoding results. What happens once, or is easier said in Python, is in the package beside it.
//! Neither knows how a kernel is compiled.
//!
//! In a free-threaded Python, to hold "the GIL" is only to be attached to the interpreter. That keeps out a fork and the
//! collector, but no other thread, so all shared state has a lock of its own.

mod cache;
mod callbacks;
mod deadline;
mod decorators;
mod dispatch;
mod engine;
mod errors;
#[allow(unsafe_code)]
mod exit;
#[allow(unsafe_code)]
mod ffi;
mod fork;
#[allow(unsafe_code)]
mod interpreter;
mod once;
mod package;
mod profiling;
mod random;
mod resolve;
mod routines;
mod sandbox;
mod sharing;
mod threads;
mod ufunc;
mod values;
mod widths;

#[pyo3::pymodule(gil_used = false)]
mod _native {
    use kernbox_compiler::{library, outline};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::cache::Cache;
    #[pymodule_export]
    use crate::decorators::{
        byte_count, check_options, given_neighborhood, read_layout, seconds, standard_positions, suggestion,
        written_neighborhood,
    };
    #[pymodule_export]
    use crate::dispatch::{Dispatcher, Inference, Specialization, Steps};
    #[pymodule_export]
    use crate::engine::{Build, ask_engine, engine_environment};
    #[pymodule_export]
    use crate::ffi::c_function::CFunction;
    #[pymodule_export]
    use crate::ffi::ufunc::{add_loop, new_ufunc};
    #[pymodule_export]
    use crate::profiling::sampled;
    #[pymodule_export]
    use crate::random::{Loan, Twister, bit_generator_class, read_state, twister_state, write_state, ziggurat_layers};
    #[pymodule_export]
    use crate::sandbox::{Outline, call_in_sandbox, clif_of_resident, prepare_in_sandbox, read_signature, split_cell};
    #[pymodule_export]
    use crate::sharing::{Kept, free_cycles, in_turn};
    #[pymodule_export]
    use crate::threads::{set_thread_count, thread_count, thread_count_problem};
    #[pymodule_export]
    use crate::ufunc::{DirectCalls, thread_obstacle};
    #[pymodule_export]
    use crate::values::type_of;
    #[pymodule_export]
    use crate::widths::{limit_vector_width, vector_widths};

    /// The names of the optimisations that can be switched off.
    #[pyfunction]
    fn optional_passes() -> Vec<&'static str> {
        kernbox_compiler::optional_passes()
    }

    /// Every qualified name that kernels can use, with the first line of its documentation.
    #[pyfunction]
    fn library_entries() -> std::io::Result<Vec<(String, String)>> {
        kernbox_runtime::stack::with_room(kernbox_compiler::STACK_BYTES, library::entries)
    }

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        crate::ffi::ufunc::require_supported_numpy(module.py())?;
        crate::fork::prepare(module)?;
        #[cfg(feature = "library-from-disk")]
        if let Some(folder) = std::env::var_os("KERNBOX_LIBRARY_DIR") {
            library::replace_sources(python_files(folder.as_ref(), "")?);
        }
        module.add("FORWARDER_FILE", outline::FORWARDER_FILE)?;
        module.add("FORWARDER_LINE", outline::FORWARDER_LINE)?;
        module.add("LIBRARY_MODULES", library::MODULES)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    /// Every `*.py` below a folder, as its relative path and its text.
    #[cfg(feature = "library-from-disk")]
    fn python_files(folder: &std::path::Path, prefix: &str) -> std::io::Result<Vec<(String, String)>> {
        let mut files = Vec::new();
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if entry.path().is_dir() {
                files.extend(python_files(&entry.path(), &format!("{name}/"))?);
            } else if name.ends_with(".py") {
                files.push((name, std::fs::read_to_string(entry.path())?));
            }
        }
        files.sort();
        Ok(files)
    }
}
