//! The types of values: machine numbers, and vectors of them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    /// A handle. It is always anchored or constant, so that its lifetime can be tracked.
    Buffer,
}

/// A scalar, or a vector of any power of two of lanes, which the emitter splits into registers.
/// There are no vectors of `Bool`: a mask is a vector of signed integers, each 0 or -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub primitive: Primitive,
    pub lanes: u8,
}

impl Primitive {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 | Self::Buffer => 8,
        }
    }

    pub fn integer(size: usize, signed: bool) -> Self {
        match (size, signed) {
            (1, true) => Self::I8,
            (1, false) => Self::U8,
            (2, true) => Self::I16,
            (2, false) => Self::U16,
            (4, true) => Self::I32,
            (4, false) => Self::U32,
            (_, true) => Self::I64,
            (_, false) => Self::U64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::Bool | Self::F32 | Self::F64 | Self::Buffer)
    }

    /// The constant of this integer type that has the same low bits.
    pub fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - 8 * self.size();
        match self {
            Self::Bool => bits & 1,
            _ if self.is_signed() => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    pub fn vector(self, lanes: u8) -> Ty {
        Ty { primitive: self, lanes }
    }
}

impl From<Primitive> for Ty {
    fn from(primitive: Primitive) -> Self {
        primitive.vector(1)
    }
}

impl Ty {
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn size(self) -> usize {
        self.primitive.size() * usize::from(self.lanes)
    }

    /// The type of a comparison of two values of this type.
    pub fn mask(self) -> Self {
        let primitive =
            if self.is_vector() { Primitive::integer(self.primitive.size(), true) } else { Primitive::Bool };
        primitive.vector(self.lanes)
    }

    /// How many machine registers a value takes.
    pub fn registers(self) -> usize {
        self.size().div_ceil(16)
    }
}
