//! What lowering tells the pass `differentiate`, which leaves none of it in the IR.

use super::ErrorId;

/// How many derivatives enclose a piece of code. The pass takes the highest level first.
pub type Level = u8;

/// Each variant's comment starts with its arguments and results.
#[derive(Clone, Copy, Debug)]
pub enum Marker {
    /// `()`: the code from here to the `End` of this level, in the same body, is a *region* to be differentiated. The
    /// error is for two of its buffers that turn out to be one.
    Begin { is_reverse: bool, overlap: ErrorId },
    /// `(sweeps)`: how often the region is run backwards.
    End,
    /// `(buffer) -> stand-in`: each load from the stand-in is an input, whose derivative is at that place of the buffer.
    Seeds,
    /// `(buffer) -> stand-in`: likewise, each store to the stand-in is an output. It is not carried out.
    Taps,
    /// `(inputs..., outputs..., others...) -> (is_needed, a shadow for each input and output...)`: the outputs depend on
    /// the inputs. The first arm of the `if` on `is_needed` is their *sweep*, which works on the shadows.
    Rule { inputs: usize },
    /// `() -> number`: in a sweep, how often the region has been run backwards.
    Turn,
    /// `(buffer) -> bool`: whether anything in it depends on the region's inputs.
    IsVaried,
    /// `(buffer) -> bool`: whether the region may store to it from here on.
    IsOverwritten,
    /// `(buffer)`: its floats are read or written as something else.
    Reinterpret,
}

impl Marker {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Begin { is_reverse: true, .. } => "begin_reverse",
            Self::Begin { .. } => "begin_forward",
            Self::End => "end_derivative",
            Self::Seeds => "seeds",
            Self::Taps => "taps",
            Self::Rule { .. } => "rule",
            Self::Turn => "turn",
            Self::IsVaried => "is_varied",
            Self::IsOverwritten => "is_overwritten",
            Self::Reinterpret => "reinterpret",
        }
    }
}
