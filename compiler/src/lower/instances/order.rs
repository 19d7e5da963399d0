//! The order of an instance's `__dict__`, which is that of the first assignments.
//!
//! Most classes have one order on every path. If not, each live attribute records when it was first assigned.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::ir::{Builder, Kind, Primitive};
use crate::lower::Lowering;
use crate::lower::value::Value;
use crate::types::{HostClass, Name, Type};

/// What one round has seen of a class.
#[derive(Default)]
pub(super) struct Order {
    /// The attributes in the order in which their assignments were lowered.
    pub names: Vec<Name>,
    /// Those that every instance has from its start. `None` before there is any instance.
    sure: Option<FxHashSet<Name>>,
    /// Those that are assigned outside a construction.
    late: FxHashSet<Name>,
    /// Whether some construction may depart from `names`.
    varies: bool,
}

impl Order {
    /// Notes an instance that is made or passed with these attributes.
    pub fn start_with(&mut self, mut names: FxHashSet<Name>) {
        names.retain(|name| self.sure.as_ref().is_none_or(|sure| sure.contains(name)));
        self.sure = Some(names);
    }

    /// Notes an assignment. In a construction, `earlier` has the attributes that may come before it if it is the first.
    pub fn assign(&mut self, name: &str, earlier: Option<Vec<Name>>) {
        let position = self.names.iter().position(|known| **known == *name).unwrap_or(self.names.len());
        self.names.extend((position == self.names.len()).then(|| name.into()));
        match earlier {
            Some(earlier) => self.varies |= self.names[position + 1..].iter().any(|later| earlier.contains(later)),
            None => _ = self.late.insert(name.into()),
        }
    }

    fn is_fixed(&self) -> bool {
        let added: Vec<_> =
            self.late.iter().filter(|it| self.sure.as_ref().is_some_and(|sure| !sure.contains(*it))).collect();
        !self.varies && added.iter().all(|&name| self.names.last() == Some(name))
    }
}

impl Lowering<'_> {
    pub(super) fn order_of(&mut self, class: &HostClass) -> &mut Order {
        self.instances.orders.entry(class.id).or_default()
    }

    /// The word that says of an attribute that it has been assigned, if this is the first time.
    pub(super) fn turn_of_assignment(&mut self, class: &HostClass) -> Value {
        match self.persistent.instances.classes.get(&class.id).is_some_and(|lessons| lessons.records_order) {
            true => Value::int(self.produce(Kind::Serial, &[], Primitive::I64)),
            false => self.int(1),
        }
    }

    /// `handed_out` are the types of all that Python gets from the kernel.
    pub(super) fn review_orders(&mut self, handed_out: &[Type]) {
        let super::Instances { passed, made, orders, .. } = &self.instances;
        let varies = |class: &&Arc<HostClass>| {
            let is_its = &mut |ty: &Type| ty.instance_class().is_some_and(|it| it.id == class.id);
            class.slots.is_none()
                && orders.get(&class.id).is_some_and(|order| !order.is_fixed())
                && handed_out.iter().any(|ty| ty.any(is_its))
        };
        let lessons = &mut self.persistent.instances;
        for class in passed.values().chain(made.values()).filter(varies) {
            lessons.is_stale |=
                !std::mem::replace(&mut lessons.classes.entry(class.id).or_default().records_order, true);
            if made.contains_key(&class.id) {
                lessons.make_all_live(class);
            }
        }
    }
}
