//! The element types of arrays.

use std::fmt;
use std::sync::Arc;

use super::{Name, Number};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DType {
    Number(Number),
    DateTime(TimeUnit),
    TimeDelta(TimeUnit),
    /// `S`, with its length in bytes.
    Bytes(usize),
    /// `U`, with its length in code points.
    Str(usize),
    Record(Arc<Record>),
    /// A number, time or `U` type stored in the opposite byte order.
    Swapped(Arc<DType>),
}

/// What `np.datetime_data` returns: `("ms", 10)` for ten milliseconds, `("generic", 1)` for none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TimeUnit {
    pub base: Name,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    pub fields: Vec<Field>,
    pub size: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Name,
    pub dtype: DType,
    pub offset: usize,
    /// Not empty for a field that is itself an array.
    pub shape: Vec<usize>,
}

impl DType {
    /// Reads a name such as `float32`, `<i8`, `U5` or `datetime64[ms]`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(native) = text.strip_prefix('>') {
            return Self::parse(native).map(|dtype| {
                if dtype.size() > 1 && dtype.code() != 'S' { Self::Swapped(dtype.into()) } else { dtype }
            });
        }
        let text = text.trim_start_matches(['<', '=', '|']);
        let (stem, unit) = text.strip_suffix(']').and_then(|text| text.split_once('[')).unwrap_or((text, "generic"));
        let base = unit.trim_start_matches(|c: char| c.is_ascii_digit());
        let unit = TimeUnit { base: base.into(), count: unit[..unit.len() - base.len()].parse().unwrap_or(1) };
        let bases = ["generic", "Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];
        if unit.count == 0 || !bases.contains(&base) {
            return None;
        }
        Some(match (stem, stem.chars().next()?, stem.get(1..).and_then(|size| size.parse::<u32>().ok())) {
            ("datetime64" | "M8", ..) => Self::DateTime(unit),
            ("timedelta64" | "m8", ..) => Self::TimeDelta(unit),
            (name, ..) if let Some(number) = Number::from_alias(name) => Self::Number(number),
            (_, 'S', Some(length)) => Self::Bytes(length as usize),
            (_, 'U', Some(length)) => Self::Str(length as usize),
            (_, code, Some(size)) => Self::Number(Number::from_code(code, size as usize)?),
            (name, ..) => Self::Number(Number::from_name(name)?),
        })
    }

    /// NumPy's `itemsize`.
    pub fn size(&self) -> usize {
        match self {
            Self::Number(number) => number.size(),
            Self::DateTime(_) | Self::TimeDelta(_) => 8,
            Self::Bytes(length) => *length,
            Self::Str(length) => 4 * length,
            Self::Record(record) => record.size,
            Self::Swapped(native) => native.size(),
        }
    }

    /// NumPy's `kind`.
    pub fn code(&self) -> char {
        match self {
            Self::Number(number) => number.code(),
            Self::DateTime(_) => 'M',
            Self::TimeDelta(_) => 'm',
            Self::Bytes(_) => 'S',
            Self::Str(_) => 'U',
            Self::Record(_) => 'V',
            Self::Swapped(native) => native.code(),
        }
    }

    /// The same type in the machine's byte order.
    pub fn native(&self) -> &Self {
        match self {
            Self::Swapped(native) => native,
            other => other,
        }
    }

    /// What `np.result_type` gives: native byte order in every field, and no gaps but those of an aligned struct.
    pub fn canonical(&self) -> Self {
        let Self::Record(record) = self else { return self.native().clone() };
        let laid_out = |alignment: fn(&Self) -> usize| {
            let mut size = 0_usize;
            let place = |field: &Field| {
                let (dtype, offset) = (field.dtype.canonical(), size.next_multiple_of(alignment(&field.dtype)));
                size = offset + dtype.size() * field.shape.iter().product::<usize>();
                Field { dtype, offset, ..field.clone() }
            };
            let fields: Vec<_> = record.fields.iter().map(place).collect();
            Record { fields, size: size.next_multiple_of(alignment(self)) }
        };
        let aligned = laid_out(Self::alignment);
        let is_aligned =
            aligned.size == record.size && aligned.fields.iter().zip(&record.fields).all(|(a, b)| a.offset == b.offset);
        Self::Record(Arc::new(if is_aligned { aligned } else { laid_out(|_| 1) }))
    }

    pub(crate) fn alignment(&self) -> usize {
        match self.native() {
            Self::Record(record) => record.fields.iter().map(|field| field.dtype.alignment()).max().unwrap_or(1),
            Self::Number(number) => number.real().size(),
            Self::Bytes(_) => 1,
            Self::Str(_) => 4,
            _ => 8,
        }
    }

    /// The number that an element holds, whatever its byte order.
    pub fn number(&self) -> Option<Number> {
        match self.native() {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }
}

impl fmt::Display for TimeUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&*self.base, self.count) {
            ("generic", _) => Ok(()),
            (base, 1) => write!(f, "[{base}]"),
            (base, count) => write!(f, "[{count}{base}]"),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::DateTime(unit) => write!(f, "datetime64{unit}"),
            Self::TimeDelta(unit) => write!(f, "timedelta64{unit}"),
            Self::Bytes(length) => write!(f, "S{length}"),
            Self::Str(length) => write!(f, "U{length}"),
            Self::Record(record) => {
                let fields: Vec<_> =
                    record.fields.iter().map(|field| format!("{}: {}", field.name, field.dtype)).collect();
                write!(f, "record({})", fields.join(", "))
            }
            Self::Swapped(native) => write!(f, ">{native}"),
        }
    }
}
