//! How a compilation is stopped from outside.
//!
//! Every stage looks at the IR's values all the time, so their table counts those looks and asks now and then. A stop
//! then unwinds to the entry point. So a pass needs no code of its own to be stopped, and cannot forget it.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

use crate::Diagnostic;

/// Some tens of microseconds, in looks at a value.
const WORK_BETWEEN_QUESTIONS: u32 = 1024;

/// Asks an embedder whether to stop. The default never stops. On a target that cannot unwind, it is for the
/// embedder to leave by its own means when it is asked.
#[derive(Clone, Default)]
pub struct Watch {
    should_stop: Option<Rc<dyn Fn() -> bool>>,
    work: Cell<u32>,
}

struct Stopped;

impl Watch {
    /// Once `should_stop` says so, the compilation ends with a diagnostic of the code `limit`.
    pub fn new(should_stop: impl Fn() -> bool + 'static) -> Self {
        Self { should_stop: Some(Rc::new(should_stop)), work: Cell::new(0) }
    }

    #[inline]
    pub(crate) fn count(&self, work: u32) {
        if self.work.replace(self.work.get() + work) >= WORK_BETWEEN_QUESTIONS {
            self.ask();
        }
    }

    #[cold]
    fn ask(&self) {
        self.work.set(0);
        if self.should_stop.as_ref().is_some_and(|should_stop| should_stop()) && cfg!(panic = "unwind") {
            // Unlike a panic, this prints nothing.
            resume_unwind(Box::new(Stopped));
        }
    }
}

/// Runs stages that a [`Watch`] may stop. All that they have half made is their own, and is dropped.
pub(crate) fn until_stopped<T>(stages: impl FnOnce() -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(stages))
        .unwrap_or_else(|cause| if cause.is::<Stopped>() { Err(Diagnostic::stopped()) } else { resume_unwind(cause) })
}
