//! Gives a statement a copy for each form that one of its variables may have, such as a number or an array.
//!
//! Within a copy the variable has one type. So the operations of an expression still fuse, and a loop has no branch on
//! the tag.

use crate::lower::scopes::Slot;
use crate::lower::value::Value;
use crate::lower::wide_ints::is_wide;
use crate::lower::{Flow, Lowering};
use crate::syntax::{Expr, ExprKind, Stmt, StmtKind};
use crate::types::Type;

/// Of one statement, counting those of the statements around it. Beyond that, each operation branches for itself.
const COPY_LIMIT: usize = 8;

/// Numbers alone mostly share their code, and None only needs a check.
fn has_forms(ty: &Type) -> bool {
    let members = &ty.members()[usize::from(ty.may_be_none())..];
    members.len() > 1 && members.iter().any(|member| !matches!(member, Type::Scalar(_)) && !is_wide(member))
}

impl Lowering<'_> {
    pub(in crate::lower) fn note_union(&mut self, ty: &Type) {
        self.unions.has_forms |= has_forms(ty);
    }

    fn variable_to_split(&mut self, statement: &Stmt) -> Option<Value> {
        let mut names = Vec::new();
        let mut note = |expr: &Expr| {
            expr.walk(&mut |part| {
                names.extend(if let ExprKind::Name(name) = &part.kind { Some(name.clone()) } else { None })
            })
        };
        let mut assigned: &[usize] = &[];
        match &statement.kind {
            StmtKind::Assign { targets, value } => {
                targets.iter().filter(|it| !matches!(it.kind, ExprKind::Name(_))).chain([value]).for_each(note)
            }
            StmtKind::Expr(_) | StmtKind::Update { .. } | StmtKind::Return(_) => statement.each_expression(&mut note),
            StmtKind::Loop(inner) => {
                assigned = &inner.variables.get()?.assigned;
                statement.each_expression(&mut note);
            }
            _ => return None,
        }
        names.into_iter().find_map(|name| {
            let (frame, local) = self.find_variable(&name)?;
            let Slot::Bound(value, _) = self.scopes.slot(frame, local).clone() else { return None };
            if !has_forms(&value.ty) || (frame == self.scopes.current() && assigned.contains(&local)) {
                return None;
            }
            let count = self.possible_members(&value).len();
            (count > 1 && count * (self.unions.extra_copies + 1) <= COPY_LIMIT).then(|| (*value).clone())
        })
    }

    pub(in crate::lower) fn split_statement(
        &mut self,
        statement: &Stmt,
        run: fn(&mut Self, &Stmt) -> Flow<()>,
    ) -> Flow<()> {
        let is_wanted = self.unions.has_forms && !self.in_library();
        let Some(union) = is_wanted.then(|| self.variable_to_split(statement)).flatten() else {
            return run(self, statement);
        };
        let (positions, outer) = (self.possible_members(&union), self.unions.extra_copies);
        self.unions.extra_copies = (outer + 1) * positions.len() - 1;
        let copy = &mut |this: &mut Self, _| this.split_statement(statement, run).map(|()| Value::none());
        // A member that one branch within the statement cannot take may never reach that branch.
        let outcome =
            self.attempt(|this| this.among_members(&union, &positions, copy).map(drop)).unwrap_or_else(|_| {
                self.unions.extra_copies = COPY_LIMIT;
                run(self, statement)
            });
        self.unions.extra_copies = outer;
        outcome
    }
}
