//! What `np.errstate` makes of each kind of floating-point error.

/// Sets of kinds, with one bit for each of [`Self::KINDS`]. A kind in neither set is ignored, as a warning is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatErrors {
    /// Those that raise FloatingPointError.
    pub raised: u8,
    /// Those that go to the handler of `np.seterrcall`, which a kernel cannot call.
    pub handled: u8,
}

impl FloatErrors {
    /// NumPy's keywords, in the order of its own bits.
    pub const KINDS: [&str; 4] = ["divide", "over", "under", "invalid"];

    /// Sets the mode of one of [`Self::KINDS`], unless NumPy has no such mode.
    pub fn set(&mut self, kind: usize, mode: &str) -> Option<()> {
        let (is_raised, is_handled) = match mode {
            "raise" => (true, false),
            "call" | "log" => (false, true),
            "ignore" | "warn" | "print" => (false, false),
            _ => return None,
        };
        self.raised = self.raised & !(1 << kind) | u8::from(is_raised) << kind;
        self.handled = self.handled & !(1 << kind) | u8::from(is_handled) << kind;
        Some(())
    }

    /// Both sets in one byte, which is 0 if nothing needs to be checked.
    pub fn bits(self) -> u8 {
        self.raised | self.handled << 4
    }
}
