//! Counts a call's allocated bytes against its limit.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Failure;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    own: u64,
    peak: u64,
    limit: u64,
    /// The bytes of all the threads of a parallel loop, if there is a limit.
    total: Option<Arc<AtomicU64>>,
}

impl Ledger {
    #[inline]
    pub fn new(limit: u64) -> Self {
        Self { own: 0, peak: 0, limit, total: None }
    }

    /// A ledger with nothing of its own, whose total starts at this one's and is common to all made from it.
    pub fn shared(&self) -> Self {
        let start = || (self.limit != u64::MAX).then(|| Arc::new(AtomicU64::new(self.own)));
        Self { own: 0, peak: 0, limit: self.limit, total: self.total.clone().or_else(start) }
    }

    pub fn peak(&self) -> u64 {
        self.peak
    }

    #[inline]
    pub fn is_shared(&self) -> bool {
        self.total.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.own == 0
    }

    #[inline]
    pub fn charge(&mut self, requested: u64) -> Result<(), Failure> {
        let after = |before: u64| Some(before.saturating_add(requested)).filter(|&sum| sum <= self.limit);
        let fits = self.total.as_ref().is_none_or(|total| total.fetch_update(Relaxed, Relaxed, after).is_ok());
        self.own = after(self.own).filter(|_| fits).ok_or(Failure::MemoryLimit { requested, limit: self.limit })?;
        self.peak = self.peak.max(self.own);
        Ok(())
    }

    #[inline]
    pub fn refund(&mut self, bytes: u64) {
        self.own = self.own.saturating_sub(bytes);
        if let Some(total) = &self.total {
            total.fetch_sub(bytes, Relaxed);
        }
    }

    #[inline]
    pub fn refund_all(&mut self) {
        self.refund(self.own);
    }
}
