//! The work that a module hands to its host. The library calls these by name, with `host(...)`.

use crate::types::Type;

/// Who has the code of a routine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Runtime,
    /// The embedder, in native code.
    Embedder,
    /// The embedder, by calling Python.
    Python,
}

/// What a routine does besides reading its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Nothing,
    /// It writes to those of its arguments that the library has made for it.
    FillsArrays,
    /// It moves the entries of a table, and may resize its buffer.
    GrowsTable,
    /// It is part of a random draw, so calls must keep their order. Its first word is the buffer that it changes, which
    /// is the generator's state or a new one.
    Draws,
    /// It changes or depends on something outside the call.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Any,
    Number,
    Array,
    Buffer,
    /// Any number of further arguments.
    Rest,
}

pub struct Declaration {
    pub name: &'static str,
    pub parameters: &'static [Parameter],
    pub effect: Effect,
    pub provider: Provider,
}

macro_rules! routines {
    ($($id:ident = $name:literal ($($parameter:ident),*) $effect:ident by $provider:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum RoutineId {
            $($id,)*
        }

        const TABLE: &[(RoutineId, Declaration)] = &[$((RoutineId::$id, Declaration {
            name: $name,
            parameters: &[$(Parameter::$parameter),*],
            effect: Effect::$effect,
            provider: Provider::$provider,
        }),)*];
    };
}

routines! {
    Transform = "fft.transform" (Any, Number, Any, Array, Array) FillsArrays by Runtime;
    Decompose = "linalg.decompose" (Any, Array, Rest) FillsArrays by Runtime;
    Multiply = "linalg.multiply" (Array, Array, Array) FillsArrays by Runtime;
    Special = "scipy.special" (Any, Rest) Nothing by Runtime;
    Dot = "linalg.dot" (Array, Array) Nothing by Runtime;
    Sort = "sorting.sort" (Array, Number, Number) FillsArrays by Runtime;
    Order = "sorting.order" (Array, Array, Number, Number) FillsArrays by Runtime;
    FindExtreme = "reductions.find_extreme" (Array, Number) Nothing by Runtime;
    FindExtremes = "reductions.find_extremes" (Array, Number, Array) FillsArrays by Runtime;
    Count = "reductions.count" (Array) Nothing by Runtime;
    MakeRoom = "table.make_room" (Buffer, Number, Number) GrowsTable by Runtime;
    ThreadCount = "threads.count" () Outside by Runtime;
    ThreadNumber = "threads.number" () Outside by Runtime;
    SetThreadCount = "threads.set_count" (Number) Outside by Runtime;

    ExtendPointer = "pointer.extend" (Number, Buffer, Number) Outside by Embedder;

    Cosine = "random.cos" (Number) Nothing by Runtime;
    Exponential = "random.exp" (Number) Nothing by Runtime;
    Logarithm = "random.log" (Number) Nothing by Runtime;
    Sine = "random.sin" (Number) Nothing by Runtime;
    NextBits = "random.next" (Buffer, Number) Draws by Runtime;
    StartStream = "random.start" (Buffer, Buffer) Draws by Runtime;
    FetchNormal = "random.fetch_normal" (Buffer) Draws by Embedder;
    HoldState = "random.hold" (Buffer, Number) Draws by Embedder;
    Layers = "random.layers" (Buffer) Draws by Embedder;
    NativeDraw = "random.native" (Buffer, Any, Rest) Draws by Embedder;
    Draw = "random.draw" (Array, Rest) Draws by Python;
    Fill = "random.fill" (Array, Rest) Draws by Python;
    FillAtOnce = "random.fill_at_once" (Array, Rest) Draws by Python;
    Seed = "random.seed" (Array, Rest) Draws by Python;

    Ascii = "text.ascii" (Any) Nothing by Python;
    CallMethod = "text.call_method" (Any, Any) Nothing by Python;
    Format = "text.format" (Any, Rest) Nothing by Python;
    FormatTemplate = "text.format_template" (Any, Rest) Nothing by Python;
    Hash = "text.hash" (Any) Nothing by Python;
    Interpolate = "text.interpolate" (Any, Rest) Nothing by Python;
    IsColumnCurrent = "text.is_column_current" (Number, Number, Number) Outside by Python;
    ParseFloat = "text.parse_float" (Any) Nothing by Python;
    ParseHex = "text.parse_hex" (Any) Nothing by Python;
    ParseInt = "text.parse_int" (Any, Number) Nothing by Python;
    Print = "text.print" (Any, Any, Any, Any) Outside by Python;
    Repr = "text.repr" (Any) Nothing by Python;
    Str = "text.str" (Any) Nothing by Python;
    Transcode = "text.transcode" (Any, Any, Any) Nothing by Python;

    ParseIso = "times.parse_iso" (Any, Any) Nothing by Python;
    ScaleSpan = "times.scale_span" (Any, Number, Number) Nothing by Python;
    Callback = "python.call" (Array, Any, Any) Outside by Python;
    IsRaisedOf = "python.is_instance" (Any, Any) Nothing by Python;
    ReadClock = "time.read_clock" (Any) Outside by Python;
    Warn = "warnings.warn" (Any, Any, Number) Outside by Python;
}

impl RoutineId {
    /// Whether a resident module may not have it.
    pub fn is_for_trusted_code(self) -> bool {
        matches!(
            self,
            Self::Callback | Self::ExtendPointer | Self::IsColumnCurrent | Self::IsRaisedOf | Self::ReadClock
        )
    }

    /// Whether it takes no longer than some hundreds of instructions, on average.
    pub fn is_brief(self) -> bool {
        matches!(
            self,
            Self::Cosine | Self::Exponential | Self::Logarithm | Self::Sine | Self::NextBits | Self::NativeDraw
        )
    }

    /// Whether the user's own code runs meanwhile, and may read or change any object.
    pub fn runs_users_python(self) -> bool {
        self == Self::Callback
    }

    /// The routine of this name, if it takes such arguments.
    pub fn find(name: &str, arguments: &[Type]) -> Option<Self> {
        let (id, Declaration { parameters, .. }) = TABLE.iter().find(|(_, declared)| declared.name == name)?;
        let fixed = parameters.strip_suffix(&[Parameter::Rest]).unwrap_or(parameters);
        let fits = |(parameter, argument): (&Parameter, &Type)| {
            matches!(
                (parameter, argument),
                (Parameter::Any, _)
                    | (Parameter::Number, Type::Scalar(_))
                    | (Parameter::Array, Type::Array(_))
                    | (Parameter::Buffer, Type::Buffer)
            )
        };
        let has_count = arguments.len() == fixed.len() || (arguments.len() > fixed.len() && fixed != *parameters);
        (has_count && fixed.iter().zip(arguments).all(fits)).then_some(*id)
    }
}

impl std::ops::Deref for RoutineId {
    type Target = Declaration;

    fn deref(&self) -> &Declaration {
        &TABLE[*self as usize].1
    }
}
