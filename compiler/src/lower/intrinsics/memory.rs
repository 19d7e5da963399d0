//! Primitives on buffers and types, from which the library builds its containers.

use crate::abi::Import;
use crate::ir::{self, Builder, Kind, Op, Primitive};
use crate::lower::arrays::Array;
use crate::lower::findings::RoutineUse;
use crate::lower::flow::Exception;
use crate::lower::join::{Joining, Shape};
use crate::lower::value::{Value, word_types};
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, DType, Type};

const WORD_BYTES: usize = 8;

impl Lowering<'_> {
    pub(super) fn memory_primitive(&mut self, name: &str, arguments: &[Value]) -> Flow<Option<Value>> {
        Ok(Some(match (name, arguments) {
            ("allocate", [size, zeroed]) => {
                let (size, zeroed) = (self.index_word(size, "a size")?, self.truth(zeroed)?);
                Value::buffer(self.allocate(size, zeroed))
            }
            ("same_buffer", [first @ Value { ty: Type::Buffer, .. }, second @ Value { ty: Type::Buffer, .. }]) => {
                let (older, newer) = (first.words[0].min(second.words[0]), first.words[0].max(second.words[0]));
                // Values are numbered as they are lowered, and what is allocated differs from all that came before.
                let is_apart = older != newer && self.values.origin(newer) == ir::Origin::Allocated;
                if is_apart { self.bool(false) } else { Value::bool(self.values.equal(older, newer)) }
            }
            ("note_view", [buffer]) => self.note_byte_view(buffer.words[0]),
            ("is_viewed", [buffer]) => self.is_viewed(buffer.words[0]),
            ("likely_constant", [value]) => self.likely_constant(value),
            ("keep", [buffer]) => {
                if self.request.settings.memory_model == crate::MemoryModel::Borrowed {
                    self.note_outliving();
                    self.append(Kind::Runtime(Import::Keep), &buffer.words, &[]);
                }
                Value::none()
            }
            ("type_of", [value]) => Constant::Type(value.ty.clone().into()).into(),
            ("type_variable", []) => {
                let place = self.place();
                Constant::TypeVariable(self.persistent.type_variables.at(place)).into()
            }
            ("widen", [item_type, value]) => self.widen(item_type, value).map(|()| Value::none())?,
            ("is_never", [item_type]) => {
                let is_never = self.denoted_type(item_type)? == Type::Never;
                self.bool(is_never)
            }
            ("convert", [value, item_type]) => {
                let ty = self.denoted_type(item_type)?;
                self.convert(value, &ty)?
            }
            ("example", [item_type]) => {
                let ty = self.inhabited_type(item_type)?;
                self.zeros(&ty)
            }
            ("word_size", [item_type]) => {
                let size = self.denoted_type(item_type)?.word_count() * WORD_BYTES;
                self.int(size as i64)
            }
            ("host", [name, result_type, arguments @ ..]) => {
                let result = self.denoted_type(result_type)?;
                self.call_routine(self.require_text(name)?, result, Value::tuple(arguments.to_vec()))?
            }
            (_, [buffer @ Value { ty: Type::Buffer, .. }, offset, rest @ ..]) => {
                let offset = self.index_word(offset, "an offset")?;
                return self.buffer_primitive(name, buffer.words[0], offset, rest);
            }
            _ => return Ok(None),
        }))
    }

    fn buffer_primitive(
        &mut self,
        name: &str,
        buffer: ir::Value,
        offset: ir::Value,
        rest: &[Value],
    ) -> Flow<Option<Value>> {
        let writable = self.values.bool(true);
        let scalar_view =
            |dtype: DType| Array { dtype, buffer, offset, shape: Vec::new(), strides: Vec::new(), writable };
        match (name, rest) {
            ("read", [item_type]) => {
                let ty = self.inhabited_type(item_type)?;
                let (encoded, mut value) = self.fresh_encoded(&ty, ir::Origin::Unknown);
                self.decode_badges(&mut value, &encoded);
                for (position, word) in encoded.into_iter().enumerate() {
                    let offset = self.word_offset(offset, position);
                    self.append(Kind::Load { speculable: false }, &[buffer, offset], &[word]);
                }
                return Ok(Some(value));
            }
            ("read_raw", [dtype]) => {
                let value = self.load_element(&scalar_view(self.require_dtype(dtype)?), offset, false)?;
                self.guess_loaded([buffer, offset], &value);
                return Ok(Some(value));
            }
            ("write_raw", [value]) => {
                let view = scalar_view(self.dtype_of(value)?);
                self.store_element(&view, offset, value, false)?;
                self.guess_stored([buffer, offset], value);
            }
            ("write", [item_type, value]) => {
                self.widen(item_type, value)?;
                self.lose_origins(value);
                self.hide_byte_views(value);
                let ty = self.denoted_type(item_type)?;
                let mut value = self.convert(value, &ty)?;
                self.perpetuate(&mut value);
                for (position, word) in self.encode_with_badges(&value).into_iter().enumerate() {
                    let offset = self.word_offset(offset, position);
                    self.append(Kind::Store, &[buffer, offset, word], &[]);
                    if self.values.primitive(word) == Primitive::Buffer {
                        self.append(Kind::Runtime(Import::Adopt), &[buffer, word], &[]);
                    }
                }
            }
            ("discard", [item_type]) => {
                let words = word_types(&self.denoted_type(item_type)?);
                for (position, _) in
                    words.into_iter().enumerate().filter(|(_, (primitive, _))| *primitive == Primitive::Buffer)
                {
                    let offset = self.word_offset(offset, position);
                    let child = self.produce(Kind::Load { speculable: false }, &[buffer, offset], Primitive::Buffer);
                    self.append(Kind::Runtime(Import::Disown), &[buffer, child], &[]);
                }
            }
            ("resize", []) => self.append(Kind::Runtime(Import::Resize), &[buffer, offset], &[]),
            _ => return Ok(None),
        }
        self.note_store(buffer);
        Ok(Some(Value::none()))
    }

    fn word_offset(&mut self, offset: ir::Value, position: usize) -> ir::Value {
        self.values.with_constant(Op::Add, offset, (position * WORD_BYTES) as i64)
    }

    /// The type that a value stands for. If nothing has that type, nothing can get here.
    fn inhabited_type(&mut self, item_type: &Value) -> Flow<Type> {
        match self.denoted_type(item_type)? {
            Type::Never => Err(self.raise(Exception::builtin("IndexError", "the container is empty", &[]))),
            ty => Ok(ty),
        }
    }

    fn widen(&mut self, item_type: &Value, value: &Value) -> Flow<()> {
        self.require_storable(&value.ty, "a container")?;
        let mut shape = self.shape(value);
        let is_held = match item_type.as_constant() {
            Some(Constant::TypeVariable(variable)) => self.widen_variable(*variable, &shape).is_some(),
            _ => {
                let fixed = Shape::of_type(self.denoted_type(item_type)?);
                // Python's and NumPy's numbers of one width have the same words.
                if let (Type::Scalar(given), Type::Scalar(wanted)) = (&mut shape.ty, &fixed.ty)
                    && given.number.casts_safely_to(wanted.number)
                    && given.kind() == wanted.kind()
                {
                    return Ok(());
                }
                self.join(&fixed, &shape, Joining::Promoting).is_some_and(|joined| joined.ty == fixed.ty)
            }
        };
        if is_held {
            return Ok(());
        }
        let held = self.denoted_type(item_type)?;
        let message = format!("a container of {} cannot also hold {}", self.describe(&held), self.describe(&value.ty));
        Err(self.error("type-conflict", message, "convert the item, or make a new container that is to hold it"))
    }

    pub(in crate::lower) fn call_routine(&mut self, name: &str, result: Type, arguments: Value) -> Flow<Value> {
        self.require_exportable(&arguments.ty, "this argument")?;
        let words = if name == crate::RoutineId::Callback.name {
            self.lose_origins(&arguments);
            self.encode_for_embedder(&arguments)
        } else {
            self.encode(&arguments.words)
        };
        let (encoded, value) = self.fresh_encoded(&result, ir::Origin::Unknown);
        let arguments: Vec<_> = arguments.parts().into_iter().map(|argument| argument.ty).collect();
        let id = crate::RoutineId::find(name, &arguments);
        let id = id.ok_or_else(|| self.library_error(format!("no routine `{name}` takes these arguments")))?;
        self.append(Kind::Routine(self.findings.routines.len() as u32, id), &words, &encoded);
        self.findings.routines.push(RoutineUse { id, arguments, result, site: self.values.site });
        Ok(value)
    }
}
