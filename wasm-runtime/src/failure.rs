//! The ways in which a call can end without a result.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The kernel raised this entry of `Compiled::errors`, with the words of its details.
    Raised {
        site: usize,
        details: Vec<u64>,
    },
    /// This entry of `Compiled::routines` raised an exception, whose class is a qualified library name.
    Routine {
        index: usize,
        class: &'static str,
        message: String,
    },
    TimeLimit(Duration),
    /// Another `requested` bytes would have passed the limit.
    MemoryLimit {
        requested: u64,
        limit: u64,
    },
    /// The system refused this many bytes.
    OutOfMemory(u64),
    StackOverflow,
    /// An array shares some of its bytes with a buffer of the table, which cannot grow to hold the rest.
    Overlap,
    /// The embedder stopped the call, and knows why.
    Interrupted,
    /// The module broke the rules of the ABI or trapped, which no correctly compiled kernel does.
    Fault(String),
}

impl Failure {
    /// A trap may have left the instance's globals in any state.
    pub(crate) fn spoils_instance(&self) -> bool {
        matches!(self, Self::Fault(_) | Self::StackOverflow)
    }

    #[cold]
    pub(crate) fn fault(message: impl std::fmt::Display) -> Self {
        Self::Fault(message.to_string())
    }
}
