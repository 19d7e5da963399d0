//! Primitives that are answered while compiling.

use crate::lower::flow::{COUNTED, Exception};
use crate::lower::rounds::Lesson;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, DType, HostClassKind, Layout, Type};

impl Lowering<'_> {
    pub(super) fn question(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        Ok(Some(match (name, arguments) {
            ("refuse", [message, hint]) => {
                return Err(self.error("unsupported", self.require_text(message)?, self.require_text(hint)?));
            }
            ("give_up", [value]) if let Some(exception) = Exception::from_value(value) => {
                return Err(self.give_up(exception));
            }
            ("float_modes", []) => self.int(self.checked_float_errors().bits().into()),
            ("require_followed", [value, name]) => {
                // An object that is compiled in has no class in its type.
                let class = match value.as_constant() {
                    Some(&Constant::Namespace(id, _)) => self.resolver.class_of(id).ok().map(Value::from),
                    _ => None,
                };
                self.require_followed(class.as_ref().unwrap_or(value), self.require_text(name)?)
                    .map(|()| Value::none())?
            }
            ("describe", [value]) => Value::text(&self.describe(&value.ty)),
            ("is_constant", [value]) => self.bool(self.is_known(value)),
            ("is_number", [value]) => self.bool(value.is_number()),
            ("is_python", [value]) => {
                self.bool(value.is_number() && value.as_scalar().is_none_or(|scalar| scalar.python))
            }
            ("is_array", [value]) => self.bool(value.is_array()),
            ("members", [value]) => Value::tuple(if value.is_union() { value.parts() } else { vec![value.clone()] }),
            ("promoted", [value]) => self.promoted(value)?,
            ("unwrap", [value]) => self.operand(value)?,
            ("raises_errors", operands) => self.bool(self.raises_errors(&operands.iter().collect::<Vec<_>>())),
            ("kind", [value]) => Value::text(&self.dtype_of(value)?.code().to_string()),
            ("dtype_of", [value]) => Constant::DType(self.dtype_of(value)?).into(),
            ("canonical_dtype", [value]) => Constant::DType(self.dtype_of(value)?.canonical()).into(),
            ("abi", [name]) if let Some(number) = name.as_text().and_then(crate::layout::named) => {
                self.int(number as i64)
            }
            ("python_release", []) => self.int(self.request.python_release.into()),
            ("numpy_release", []) => self.int(self.request.numpy_release.into()),
            ("dtype_details", [value]) => {
                let dtype = self.require_dtype(value)?;
                self.dtype_details(dtype.native())
            }
            ("layout", [Value { ty: Type::Array(array), .. }]) => Value::text(match array.layout {
                Layout::C => "C",
                Layout::Fortran => "F",
                Layout::Rows => "rows",
                Layout::Any => "any",
            }),
            ("is_sandboxed", []) => self.bool(self.request.settings.memory_model == crate::MemoryModel::Resident),
            ("is_portable", []) => self.bool(self.request.settings.portable),
            ("lets_python_run", []) => {
                self.findings.minds_pauses = true;
                self.bool(self.persistent.knows(Lesson::LetsPythonRun))
            }
            ("is_in_loop", []) => self.bool(!self.control.loops().is_empty() || self.control.exit.is_some()),
            ("may_be_in_prange", []) => {
                let is_parallel = self.open_frames().any(|frame| frame.options.parallel);
                self.bool(self.control.context.is_in_prange || (is_parallel && !self.control.loops().is_empty()))
            }
            ("is_parallel", []) => self.bool(self.frame().options.parallel),
            ("follows_numba", []) => self.bool(self.frame().options.dialect == crate::Dialect::Numba),
            ("raises_on_overflow", []) => self.bool(self.frame().options.overflow != crate::Overflow::Wrap),
            ("overflow", []) => return Err(self.overflow()),
            ("static_range", bounds) => {
                let known = bounds
                    .iter()
                    .map(|bound| self.known_integer(bound).map(|bound| bound as i64))
                    .collect::<Option<Vec<_>>>();
                let (start, stop, step) = match known.as_deref() {
                    Some(&[stop]) => (0, stop, 1),
                    Some(&[start, stop]) => (start, stop, 1),
                    Some(&[start, stop, step]) if step != 0 => (start, stop, step),
                    _ => {
                        return Err(self.error(
                            "constant-expected",
                            "this number must be known while compiling",
                            "write it as a literal",
                        ));
                    }
                };
                let numbers = std::iter::successors(Some(start), |number| number.checked_add(step));
                let numbers = numbers.take_while(|&number| if step > 0 { number < stop } else { number > stop });
                Value::tuple(numbers.map(|number| self.step(|this| Ok(this.int(number)))).collect::<Flow<Vec<_>>>()?)
            }
            ("counted", [start, stop, regroup, independent]) => {
                let (start, stop, regroup) = (
                    self.index_word(start, "a loop's bound")?,
                    self.index_word(stop, "a loop's bound")?,
                    self.truth(regroup)?,
                );
                Value::library_object(
                    COUNTED,
                    [
                        ("start", Value::int(start)),
                        ("stop", Value::int(stop)),
                        ("regroup", Value::bool(regroup)),
                        ("independent", independent.clone()),
                    ],
                )
            }
            ("code_points", [text]) => {
                Value::tuple(self.require_text(text)?.chars().map(|character| self.int(u32::from(character).into())))
            }
            ("embedder_value", [name, default @ ..]) => {
                let (name, kernel) = (self.require_text(name)?, self.request.function);
                let answer = self.resolver.name(kernel, name);
                let binding = answer.map_err(|refusal| self.refused(refusal))?;
                if let (None, [default]) = (&binding, default) {
                    return Ok(Some(default.clone()));
                }
                let unavailable = || {
                    self.error(
                        "unsupported",
                        format!("`{name}` is not available here"),
                        "pass what the kernel needs as an argument",
                    )
                };
                self.bind(binding.ok_or_else(unavailable)?, None)?
            }
            ("column_of", [table, key]) => {
                let key = format!("{}{}", Type::COLUMN_PREFIX, self.require_text(key)?);
                let message = "a kernel cannot get at the columns of a table that is kept here";
                table.field(&key).ok_or_else(|| self.ask_embedder_for(&key, message.into()))?
            }
            ("public_attribute", [owner, path]) => self.public_attribute(owner, self.require_text(path)?)?,
            ("note", [value]) => {
                self.note(value);
                Value::none()
            }
            ("noted_by", [run]) => self.noted_by(run)?,
            ("identity_of", [value]) => self.identity_of(value),
            ("take_over", [value]) => {
                self.use_up(value);
                value.clone()
            }
            ("resumable", [value]) if value.is_fresh_generator() => self.machine(value)?,
            ("resumable", [value]) => value.clone(),
            ("resume", [machine, is_closing]) => {
                let is_closing = self.truth(is_closing)?;
                self.resume(machine, is_closing)?
            }
            ("fields", [value]) => Value::tuple(self.key_parts(value)?),
            ("class_kind", [value]) => Value::text(match value.host_class().map(|class| &class.kind) {
                Some(HostClassKind::NamedTuple { .. }) => "named tuple",
                Some(HostClassKind::Enum { is_flag: true, .. }) => "flag",
                Some(HostClassKind::Enum { .. }) => "enum",
                Some(_) => "other",
                None => "",
            }),
            ("written_methods", [value]) => {
                let names = value.host_class().into_iter().flat_map(|class| &class.special_methods);
                Value::tuple(names.map(|name| Value::text(name)))
            }
            ("is_instance", [value]) => self.bool(value.ty.instance_class().is_some()),
            ("call_body", [kernel, arguments @ ..]) => {
                let callee = self.callee(kernel)?;
                self.invoke(callee, arguments.to_vec())?
            }
            _ => return Ok(None),
        }))
    }

    fn dtype_details(&mut self, dtype: &DType) -> Value {
        match dtype {
            DType::DateTime(unit) | DType::TimeDelta(unit) => {
                Value::tuple([Value::text(&unit.base), self.int(unit.count.into())])
            }
            DType::Record(record) => Value::tuple(record.fields.iter().map(|field| {
                let shape = Value::tuple(field.shape.iter().map(|&length| self.int(length as i64)));
                Value::tuple([
                    Value::text(&field.name),
                    Constant::DType(field.dtype.clone()).into(),
                    self.int(field.offset as i64),
                    shape,
                ])
            })),
            _ => Value::tuple([]),
        }
    }
}
