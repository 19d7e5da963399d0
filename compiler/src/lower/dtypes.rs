//! Dtypes as values: what names one, and its attributes.

use super::value::Value;
use super::{Flow, Lowering};
use crate::library::names;
use crate::types::{Constant, DType, Number, Type};

fn scalar_class(dtype: &DType) -> String {
    match dtype.code() {
        'M' => "numpy.datetime64".into(),
        'm' => "numpy.timedelta64".into(),
        'S' => "numpy.bytes_".into(),
        'U' => "numpy.str_".into(),
        'V' => "numpy.void".into(),
        _ => format!("numpy.{dtype}"),
    }
}

impl Lowering<'_> {
    /// The dtype that a value names, as the argument of `np.dtype` does.
    pub(super) fn named_dtype(&self, value: &Value) -> Option<DType> {
        match value.as_constant()? {
            Constant::DType(dtype) => Some(dtype.clone()),
            Constant::Str(text) => DType::parse(text),
            Constant::Library(name) => Some(DType::Number(match &**name {
                "builtins.bool" => Number::Bool,
                "builtins.int" => Number::Int64,
                "builtins.float" => Number::Float64,
                "builtins.complex" => Number::Complex128,
                "numpy.datetime64" | "numpy.timedelta64" => return DType::parse(name.strip_prefix("numpy.")?),
                other => names::scalar_type(other)?,
            })),
            _ => None,
        }
    }

    /// What a dtype is compared with in `dtype == value`; `None` if it surely equals no dtype of a kernel's.
    pub(super) fn dtype_named_by(&mut self, value: &Value) -> Flow<Option<DType>> {
        let is_no_dtype = value.is_number() || value.as_library_name().is_some() || self.in_library();
        match self.named_dtype(value) {
            None if value.is_none() && !self.in_library() => Ok(Some(DType::Number(Number::Float64))),
            None if value.as_text().is_some_and(|text| ["O", "object", "U", "S", "str", "bytes"].contains(&text)) => {
                Ok(None)
            }
            None if !is_no_dtype => self.require_dtype(value).map(Some),
            named => Ok(named),
        }
    }

    pub(super) fn require_dtype(&self, value: &Value) -> Flow<DType> {
        self.named_dtype(value).ok_or_else(|| {
            let message = match value.as_text() {
                Some(text) => format!("{text:?} does not name a dtype that kernels know"),
                None => format!("{} is not a dtype that is known while compiling", self.describe(&value.ty)),
            };
            let is_object =
                value.as_library_name() == Some("builtins.object") || matches!(value.as_text(), Some("O" | "object"));
            let hint = match is_object {
                true => "keep objects in a list",
                false => "write it as `np.float32` or `a.dtype`; a shape of several lengths needs its own parentheses",
            };
            self.error("dtype-expected", message, hint)
        })
    }

    /// The dtype, in native byte order, of a scalar or an array, or the one that a value names.
    pub(super) fn dtype_of(&mut self, value: &Value) -> Flow<DType> {
        let value = self.operand(value)?;
        Ok(match &value.ty {
            Type::Scalar(scalar) => DType::Number(scalar.number),
            Type::Array(array) => array.dtype.native().clone(),
            Type::Constant(Constant::BigInt(_)) => DType::Number(Number::Int64),
            Type::Object(_) if let Some(dtype) = self.find_attribute(&value, "dtype")? => self.require_dtype(&dtype)?,
            _ => self.require_dtype(&value)?.native().clone(),
        })
    }

    pub(super) fn require_number_dtype(&mut self, value: &Value) -> Flow<Number> {
        let dtype = self.dtype_of(value)?;
        dtype.number().ok_or_else(|| {
            self.error("number-expected", format!("expected a numeric dtype, not {dtype}"), "convert it with `astype`")
        })
    }

    pub(super) fn dtype_attribute(&mut self, dtype: &DType, name: &str) -> Option<Value> {
        Some(match (dtype.native(), name) {
            (_, "kind") => Value::text(&dtype.code().to_string()),
            (_, "itemsize") => self.int(dtype.size() as i64),
            (_, "isnative") => self.bool(dtype == dtype.native()),
            (DType::Number(_) | DType::DateTime(_) | DType::TimeDelta(_), "name") => {
                Value::text(&dtype.native().to_string())
            }
            (native, "type") => Value::library(&scalar_class(native)),
            (DType::Record(record), "names") => {
                Value::tuple(record.fields.iter().map(|field| Value::text(&field.name)))
            }
            (_, "names") => Value::none(),
            _ => return None,
        })
    }
}
