//! The live attributes of an instance, in its record. The library's `extension/instances.py` reads and writes them.

use std::sync::Arc;

use crate::abi::{FIELD_BASE, Import, RECORD_SIZE_LIMIT};
use crate::ir::{self, Builder, Kind};
use crate::lower::scopes::Way;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::{Constant, HostClass, HostClassKind, Name, RECORD, Type};
use crate::{MemoryModel, RecordLayout};

/// A live attribute of some instance.
pub(super) struct Field {
    record: Value,
    offset: Value,
    /// The type of its values, or the variable for that.
    pub ty: Value,
}

impl Lowering<'_> {
    pub(super) fn field_variable(&mut self, class: &HostClass, name: &Name) -> u32 {
        self.persistent.type_variables.at(self.persistent.places.of(Way::Field(class.id, name.clone())))
    }

    /// The names of a class's live attributes, each with the type of its values or the variable for that.
    fn record_fields(&mut self, class: &Arc<HostClass>) -> Flow<Vec<(Name, Value)>> {
        let HostClassKind::Mutable { fields } = &class.kind else {
            let live = self.persistent.instances.live(class).to_vec();
            let typed = |name: Name| (name.clone(), Constant::TypeVariable(self.field_variable(class, &name)).into());
            return Ok(live.into_iter().map(typed).collect());
        };
        let declared = self.attribute(&Constant::Class(class.clone()).into(), "_field_types")?;
        let Type::Tuple(types) = self.denoted_type(&declared)? else {
            return Err(self.library_error("the fields of this class have no types"));
        };
        Ok(fields.iter().cloned().zip(types.iter().map(|ty| Constant::Type(ty.clone().into()).into())).collect())
    }

    fn size_of_fields(&mut self, fields: &[(Name, Value)]) -> Flow<usize> {
        fields.iter().map(|(_, ty)| Ok(RecordLayout::field_size(&self.denoted_type(ty)?))).sum()
    }

    pub(super) fn new_record(&mut self, class: &Arc<HostClass>) -> Flow<Value> {
        let fields = self.record_fields(class)?;
        let size = self.size_of_fields(&fields)?;
        if size > RECORD_SIZE_LIMIT {
            let message = format!("the attributes of `{}` exceed the limit of {RECORD_SIZE_LIMIT} bytes", class.name);
            return Err(self.error("limit", message, "keep its data in arrays"));
        }
        let [size, one, is_kept] =
            [size as i64, 1, (!class.has_plain_instances()).into()].map(|it| self.values.int(it));
        if self.request.settings.memory_model == MemoryModel::Resident {
            return Ok(Value::buffer(self.allocate(size, one)));
        }
        let record = self.values.new_buffer(ir::Origin::Allocated);
        self.append(Kind::Runtime(Import::AllocateRecord), &[size, is_kept], &[record]);
        Ok(Value::buffer(record))
    }

    /// `None` unless the attribute is live.
    pub(super) fn live_field(&mut self, owner: &Value, name: &str) -> Flow<Option<Field>> {
        let (Some(class), Some(record)) = (owner.ty.instance_class(), owner.field(RECORD)) else { return Ok(None) };
        let mut fields = self.record_fields(class)?;
        let Some(position) = fields.iter().position(|(field, _)| **field == *name) else { return Ok(None) };
        let base = if self.request.settings.memory_model == MemoryModel::Resident { 0 } else { FIELD_BASE };
        let offset = base as i64 + self.size_of_fields(&fields[..position])? as i64;
        Ok(Some(Field { record, offset: self.int(offset), ty: fields.swap_remove(position).1 }))
    }

    /// Whether the attribute has been assigned. A number in a `jitclass` starts as zero.
    pub(super) fn is_assigned(&mut self, field: &Field) -> Flow<ir::Value> {
        let is_declared = matches!(field.ty.as_constant(), Some(Constant::Type(_)));
        Ok(match self.denoted_type(&field.ty)? {
            Type::Never => self.values.bool(false),
            ty if is_declared && RecordLayout::starts_assigned(&ty) => self.values.bool(true),
            _ => self.call_hook("has_field", vec![field.record.clone(), field.offset.clone()])?.words[0],
        })
    }

    pub(super) fn read_field(&mut self, field: &Field) -> Flow<Value> {
        self.call_hook("read_field", vec![field.record.clone(), field.offset.clone(), field.ty.clone()])
    }

    pub(super) fn write_field(
        &mut self,
        class: &HostClass,
        Field { record, offset, ty }: Field,
        value: Value,
    ) -> Flow<()> {
        self.require_exportable(&value.ty, "an attribute that changes")?;
        let turn = self.turn_of_assignment(class);
        self.call_hook("write_field", vec![record, offset, ty, value, turn]).map(drop)
    }

    /// For each plain class with live attributes.
    pub(in crate::lower) fn record_layouts(&mut self) -> Vec<RecordLayout> {
        let mut classes: Vec<_> = self.instances.passed.values().chain(self.instances.made.values()).cloned().collect();
        classes.retain(|class| self.persistent.instances.has_record(class));
        classes.sort_by_key(|class| class.id.0);
        classes.dedup_by_key(|class| class.id);
        let layout = |class: Arc<HostClass>| {
            let lessons = &self.persistent.instances.classes[&class.id];
            let (live, withheld) = (lessons.live.clone(), lessons.withheld.iter().cloned().collect());
            let typed = |name: Name| {
                let variable = self.field_variable(&class, &name);
                (name, self.persistent.type_variables.resolved(variable))
            };
            RecordLayout { class: class.id, fields: live.into_iter().map(typed).collect(), withheld }
        };
        classes.into_iter().map(layout).collect()
    }

    /// Notes a store to a container or a record.
    pub(in crate::lower) fn note_store(&mut self, buffer: ir::Value) {
        self.instances.changes_objects |= self.values.origin(buffer) != ir::Origin::Allocated;
    }

    /// Notes that what the kernel stores may be read after its call, by other programs too.
    pub(in crate::lower) fn note_outliving(&mut self) {
        let lessons = &mut self.persistent.instances;
        lessons.is_stale |= !std::mem::replace(&mut lessons.outlives, true) && self.instances.has_stored;
    }

    /// Replaces, in a value that is about to be stored, each handle that only this program might understand.
    pub(in crate::lower) fn perpetuate(&mut self, value: &mut Value) {
        self.instances.has_stored = true;
        if !self.persistent.instances.outlives || self.request.settings.memory_model == MemoryModel::Resident {
            return;
        }
        for (position, _) in value.ty.handles().into_iter().filter(|&(_, is_data)| is_data) {
            let handle = value.words[position];
            let may_be_constants = match self.values.bits(handle) {
                Some(bits) => bits == crate::abi::CONSTANTS_BUFFER,
                None => self.values.origin(handle) == ir::Origin::Unknown,
            };
            if may_be_constants {
                value.words[position] =
                    self.produce(Kind::Runtime(Import::Perpetuate), &[handle], ir::Primitive::Buffer);
            }
        }
    }
}
