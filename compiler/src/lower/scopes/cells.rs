//! Variables in memory, which a recursive inner function or a shared generator sees as they change.

use super::{FrameId, Slot, Way};
use crate::lower::rounds::Lesson;
use crate::lower::value::Value;
use crate::lower::{Flow, Lowering};
use crate::types::Constant;

impl Lowering<'_> {
    /// The next round will keep this variable in a cell.
    pub(in crate::lower) fn require_cell(&mut self, frame: FrameId, local: usize) {
        self.persistent.learn(Lesson::Cell(self.scopes[frame].origin, local));
    }

    /// Makes the cells of a call that has just begun.
    pub(in crate::lower) fn make_cells(&mut self) -> Flow<()> {
        let (origin, function) = (self.frame().origin, self.frame().callee.function.clone());
        for local in (0..function.locals.len()).filter(|_| function.has_closures) {
            if self.persistent.knows(Lesson::Cell(origin, local)) {
                let variable = self.persistent.type_variables.at(self.persistent.places.of(Way::Cell(origin, local)));
                let (cell, position) =
                    (self.call_hook("new_cell", vec![Constant::TypeVariable(variable).into()])?, self.position(local));
                self.scopes.variables[position] = Slot::Cell(cell.into());
            }
        }
        Ok(())
    }

    pub(super) fn read_cell(&mut self, cell: &Value, name: &str, frame: FrameId) -> Flow<Value> {
        let is_bound = self.call_hook("is_cell_filled", vec![cell.clone()])?;
        self.require_bound(is_bound.words[0], name, frame)?;
        self.call_hook("read_cell", vec![cell.clone()])
    }

    pub(super) fn write_cell(&mut self, cell: &Value, slot: &Slot) -> Flow<()> {
        if self.control.context.is_in_prange {
            let message =
                "the threads of this `prange` would share a variable that a generator or a recursive function uses";
            return Err(self.error("unsupported", message, "pass the variable as an argument"));
        }
        let value = if let Slot::Bound(value, _) = slot { Some(self.settle(value)?) } else { None };
        self.call_hook("write_cell", vec![cell.clone(), Value::tuple(value)]).map(drop)
    }
}
