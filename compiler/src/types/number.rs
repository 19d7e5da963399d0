//! Numeric types and NumPy's rules for promoting them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Bool,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Float16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// Ordered so that each kind can stand for the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Bool,
    Integer,
    Float,
    Complex,
}

/// A number together with its flavour: Python's own scalars adapt to the other operand and raise
/// on division by zero, while NumPy's do neither (NEP 50).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub number: Number,
    pub python: bool,
}

impl Number {
    /// Every number, in the order in which NumPy searches for a common type.
    pub const ALL: [Self; 14] = [
        Self::Bool,
        Self::Int8,
        Self::UInt8,
        Self::Int16,
        Self::UInt16,
        Self::Int32,
        Self::UInt32,
        Self::Int64,
        Self::UInt64,
        Self::Float16,
        Self::Float32,
        Self::Float64,
        Self::Complex64,
        Self::Complex128,
    ];

    /// NumPy's other names for its scalar types, on a 64-bit machine.
    pub const ALIASES: &[(&str, Self)] = &[
        ("bool_", Self::Bool),
        ("byte", Self::Int8),
        ("ubyte", Self::UInt8),
        ("short", Self::Int16),
        ("ushort", Self::UInt16),
        ("intc", Self::Int32),
        ("uintc", Self::UInt32),
        ("int_", Self::Int64),
        ("intp", Self::Int64),
        ("long", Self::Int64),
        ("longlong", Self::Int64),
        ("uint", Self::UInt64),
        ("uintp", Self::UInt64),
        ("ulong", Self::UInt64),
        ("ulonglong", Self::UInt64),
        ("half", Self::Float16),
        ("single", Self::Float32),
        ("double", Self::Float64),
        ("csingle", Self::Complex64),
        ("cdouble", Self::Complex128),
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int8 => "int8",
            Self::UInt8 => "uint8",
            Self::Int16 => "int16",
            Self::UInt16 => "uint16",
            Self::Int32 => "int32",
            Self::UInt32 => "uint32",
            Self::Int64 => "int64",
            Self::UInt64 => "uint64",
            Self::Float16 => "float16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Complex64 => "complex64",
            Self::Complex128 => "complex128",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|number| number.name() == name)
    }

    /// By one of NumPy's other names or by its character code, on a 64-bit machine.
    pub fn from_alias(name: &str) -> Option<Self> {
        let code = ["?", "b", "B", "h", "H", "i", "I", "lqpn", "LQPN", "e", "f", "d", "F", "D"];
        let by_code = Self::ALL.into_iter().zip(code).find(|(_, codes)| name.len() == 1 && codes.contains(name));
        let by_python_class = [("int", Self::Int64), ("float", Self::Float64), ("complex", Self::Complex128)];
        let by_name = Self::ALIASES.iter().chain(&by_python_class).find(|(alias, _)| *alias == name);
        by_code.map(|(number, _)| number).or(by_name.map(|&(_, number)| number))
    }

    /// The number with this `dtype.kind` and `dtype.itemsize`.
    pub fn from_code(code: char, size: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|number| number.code() == code && number.size() == size)
    }

    /// NumPy's `dtype.kind`.
    pub fn code(self) -> char {
        match self.kind() {
            Kind::Bool => 'b',
            Kind::Integer if self.is_unsigned() => 'u',
            Kind::Integer => 'i',
            Kind::Float => 'f',
            Kind::Complex => 'c',
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Bool => Kind::Bool,
            Self::Float16 | Self::Float32 | Self::Float64 => Kind::Float,
            Self::Complex64 | Self::Complex128 => Kind::Complex,
            _ => Kind::Integer,
        }
    }

    /// Bytes of one array element.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::Int8 | Self::UInt8 => 1,
            Self::Int16 | Self::UInt16 | Self::Float16 => 2,
            Self::Int32 | Self::UInt32 | Self::Float32 => 4,
            Self::Int64 | Self::UInt64 | Self::Float64 | Self::Complex64 => 8,
            Self::Complex128 => 16,
        }
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }

    /// The type of `.real`.
    pub fn real(self) -> Self {
        match self {
            Self::Complex64 => Self::Float32,
            Self::Complex128 => Self::Float64,
            other => other,
        }
    }

    /// The least and greatest values of a bool or integer type.
    pub fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Bool => Some((0, 1)),
            Kind::Integer if self.is_unsigned() => Some((0, (1 << bits) - 1)),
            Kind::Integer => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Float | Kind::Complex => None,
        }
    }

    /// `np.can_cast(self, target, "safe")`.
    pub fn casts_safely_to(self, target: Self) -> bool {
        match (self.integer_range(), target.integer_range()) {
            (Some(from), Some(to)) => to.0 <= from.0 && from.1 <= to.1,
            // NumPy calls every integer safe in a float64, although the widest do not fit.
            (Some(_), None) => target.real().size() >= (2 * self.size()).min(8),
            (None, Some(_)) => false,
            (None, None) => self.kind() <= target.kind() && self.real().size() <= target.real().size(),
        }
    }

    /// `np.promote_types`.
    pub fn promote(self, other: Self) -> Self {
        Self::ALL
            .into_iter()
            .find(|&common| self.casts_safely_to(common) && other.casts_safely_to(common))
            .unwrap_or(Self::Complex128)
    }
}

impl Scalar {
    pub const BOOL: Self = Self::python(Number::Bool);
    pub const INT: Self = Self::python(Number::Int64);
    /// A Python `int` read as unsigned: what `h & 0xFFFFFFFFFFFFFFFF` and `int(np.uint64(h))` give.
    pub const UNSIGNED_INT: Self = Self::python(Number::UInt64);
    pub const FLOAT: Self = Self::python(Number::Float64);
    pub const COMPLEX: Self = Self::python(Number::Complex128);

    const fn python(number: Number) -> Self {
        Self { number, python: true }
    }

    pub const fn numpy(number: Number) -> Self {
        Self { number, python: false }
    }

    /// Python's own scalar of a kind.
    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Bool => Self::BOOL,
            Kind::Integer => Self::INT,
            Kind::Float => Self::FLOAT,
            Kind::Complex => Self::COMPLEX,
        }
    }

    pub fn kind(self) -> Kind {
        self.number.kind()
    }

    /// The type in which an operator computes, by NEP 50.
    pub fn promote(self, other: Self) -> Self {
        match (self.python, other.python) {
            (false, false) => Self::numpy(self.number.promote(other.number)),
            (true, true) => match self.kind().max(other.kind()) {
                Kind::Integer if self == Self::UNSIGNED_INT || other == Self::UNSIGNED_INT => Self::UNSIGNED_INT,
                kind => Self::of_kind(kind),
            },
            (true, false) => other.promote(self),
            (false, true) if other.kind() <= self.kind() => self,
            (false, true) if self.kind() == Kind::Float => Self::numpy(self.number.promote(Number::Complex64)),
            (false, true) => Self::numpy(Self::of_kind(other.kind()).number),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.python, self.kind()) {
            (true, Kind::Bool) => "bool",
            (true, Kind::Integer) => "int",
            (true, Kind::Float) => "float",
            (true, Kind::Complex) => "complex",
            (false, Kind::Bool) => "bool_",
            (false, _) => self.number.name(),
        })
    }
}
