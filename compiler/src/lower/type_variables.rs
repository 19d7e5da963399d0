//! Types that are learnt from later code: the items of a list that starts empty, and the result of
//! a recursive function. Each starts as `Never` and only widens. Lowering starts again whenever one
//! widens after it was relied on.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::join::{Joining, Shape};
use super::scopes::Place;
use super::value::{Value, mentions};
use super::{Flow, Lowering, Stop};
use crate::types::{Constant, ObjectType, Type};

/// Deeper types than this come from a container that is made to hold itself.
const DEPTH_LIMIT: usize = 32;

pub const HINT_OF_A_CLASS: &str = "to nest to any depth, as in a tree, use instances of a class that hold each other";

struct Variable {
    /// The variable that this one was merged into, or itself.
    parent: u32,
    shape: Shape,
    /// It must equal the item type of a container that the caller passed in.
    is_fixed: bool,
    was_read: bool,
}

#[derive(Default)]
pub struct TypeVariables {
    variables: Vec<Variable>,
    by_place: FxHashMap<Place, u32>,
    is_stale: bool,
}

impl TypeVariables {
    pub fn at(&mut self, place: Place) -> u32 {
        let next = self.variables.len() as u32;
        let variable = *self.by_place.entry(place).or_insert(next);
        if variable == next {
            self.variables.push(Variable {
                parent: next,
                shape: Shape::of_type(Type::Never),
                is_fixed: false,
                was_read: false,
            });
        }
        variable
    }

    fn root(&self, mut variable: u32) -> usize {
        while self.variables[variable as usize].parent != variable {
            variable = self.variables[variable as usize].parent;
        }
        variable as usize
    }

    pub fn read(&mut self, variable: u32) -> Type {
        let root = self.root(variable);
        self.variables[root].was_read = true;
        self.variables[root].shape.ty.clone()
    }

    /// The type so far, for a use that does not rely on it.
    pub fn peek(&self, variable: u32) -> Type {
        self.variables[self.root(variable)].shape.ty.clone()
    }

    /// Whether the round that just ended relied on a type that has since changed.
    pub fn finish_round(&mut self) -> bool {
        self.variables.iter_mut().for_each(|variable| variable.was_read = false);
        std::mem::take(&mut self.is_stale)
    }

    fn set(&mut self, root: usize, shape: Shape) {
        let variable = &mut self.variables[root];
        self.is_stale |= variable.was_read && variable.shape.ty != shape.ty;
        variable.shape = shape;
    }

    /// The type with each variable replaced by what is known of it.
    pub fn resolve(&self, ty: &Type) -> Type {
        self.resolve_within(ty, DEPTH_LIMIT).unwrap_or(Type::Never)
    }

    pub fn all(&self) -> impl Iterator<Item = &Type> {
        self.variables.iter().map(|variable| &variable.shape.ty)
    }

    pub fn resolved(&self, variable: u32) -> Type {
        self.resolve(&self.variables[self.root(variable)].shape.ty)
    }

    fn resolve_within(&self, ty: &Type, depth: usize) -> Option<Type> {
        let inner = |ty| self.resolve_within(ty, depth.checked_sub(1)?);
        Some(match ty {
            Type::Constant(Constant::TypeVariable(variable)) => {
                Type::Constant(Constant::Type(inner(&self.variables[self.root(*variable)].shape.ty)?.into()))
            }
            Type::Constant(Constant::Type(known)) => Type::Constant(Constant::Type(inner(known)?.into())),
            Type::Tuple(items) => Type::Tuple(items.iter().map(inner).collect::<Option<_>>()?),
            Type::Object(object) => {
                let fields =
                    object.fields.iter().map(|(name, ty)| Some((name.clone(), inner(ty)?))).collect::<Option<_>>()?;
                Type::Object(Arc::new(ObjectType { class: object.class.clone(), fields }))
            }
            Type::Union(union) => {
                let members = union.members().iter().map(|member| self.resolve_within(member, depth));
                let mut members = members.collect::<Option<Vec<_>>>()?.into_iter();
                ty.map_members(|_| members.next().unwrap_or_default())
            }
            other => other.clone(),
        })
    }

    /// Whether a type mentions a variable, also by way of others.
    fn reaches(&self, ty: &Type, root: usize, seen: &mut FxHashSet<usize>) -> bool {
        mentions(ty, &mut |constant| match constant {
            &Constant::TypeVariable(variable) => {
                let found = self.root(variable);
                found == root || (seen.insert(found) && self.reaches(&self.variables[found].shape.ty, root, seen))
            }
            Constant::Type(inner) => self.reaches(inner, root, seen),
            _ => false,
        })
    }

    /// The most containers and results that some type has within each other.
    pub fn deepest(&self) -> usize {
        let mut known = FxHashMap::default();
        self.all().map(|ty| self.depth(ty, &mut known)).max().unwrap_or(0)
    }

    fn depth(&self, ty: &Type, known: &mut FxHashMap<usize, usize>) -> usize {
        let mut deepest = 0;
        mentions(ty, &mut |constant| {
            let within = match constant {
                Constant::Type(inner) => self.depth(inner, known),
                &Constant::TypeVariable(variable) => {
                    let root = self.root(variable);
                    if let Entry::Vacant(entry) = known.entry(root) {
                        entry.insert(0);
                        let depth = self.depth(&self.variables[root].shape.ty, known);
                        known.insert(root, depth);
                    }
                    known[&root]
                }
                _ => return false,
            };
            deepest = deepest.max(within + 1);
            false
        });
        deepest
    }

    pub fn is_finite(&self, ty: &Type) -> bool {
        self.resolve_within(ty, DEPTH_LIMIT).is_some()
    }
}

impl Lowering<'_> {
    pub(super) fn too_deeply_nested(&self, role: &str) -> Stop {
        let message =
            format!("{role} exceeds the limit of {DEPTH_LIMIT} levels of nesting, where a list counts as two");
        self.error("limit", message, HINT_OF_A_CLASS)
    }

    /// The type that a value stands for, such as a list's item type.
    pub(super) fn denoted_type(&mut self, value: &Value) -> Flow<Type> {
        match value.as_constant() {
            Some(Constant::Type(ty)) => Ok((**ty).clone()),
            Some(Constant::TypeVariable(variable)) => Ok(self.persistent.type_variables.read(*variable)),
            Some(Constant::None) => Ok(Type::NONE),
            _ => Err(self.error(
                "dtype-expected",
                format!("expected a type, not {}", self.describe(&value.ty)),
                "name the type of the items, as in `kb.float64` or `np.int32`",
            )),
        }
    }

    /// Makes a variable hold the shape too. It fails if no type can, and then changes nothing.
    pub(super) fn widen_variable(&mut self, variable: u32, shape: &Shape) -> Option<()> {
        self.widen_with(variable, shape, self.frame().options.dialect == crate::Dialect::Numba)
    }

    /// The same for the embedder's values, which no dialect converts.
    pub(super) fn widen_exactly(&mut self, variable: u32, shape: &Shape) -> Option<()> {
        self.widen_with(variable, shape, false)
    }

    fn widen_with(&mut self, variable: u32, shape: &Shape, promotes: bool) -> Option<()> {
        let root = self.persistent.type_variables.root(variable);
        let Variable { shape: known, is_fixed, .. } = &self.persistent.type_variables.variables[root];
        let (known, is_fixed) = (known.clone(), *is_fixed);
        let how = if is_fixed || promotes { Joining::Promoting } else { Joining::Exact };
        let joined = self.join(&known, shape, how).filter(|joined| !is_fixed || joined.ty == known.ty)?;
        let variables = &mut self.persistent.type_variables;
        variables.set(root, joined.clone());
        if variables.reaches(&joined.ty, root, &mut FxHashSet::default()) || !variables.is_finite(&joined.ty) {
            self.break_cycles(&joined.ty);
            self.persistent.type_variables.variables[root].shape = known;
            return None;
        }
        Some(())
    }

    /// Makes two containers' item types one, as when both are assigned to one variable.
    pub(super) fn unify(&mut self, first: &Constant, second: &Constant) -> Option<Constant> {
        match (first, second) {
            (Constant::TypeVariable(a), Constant::TypeVariable(b)) => {
                let variables = &self.persistent.type_variables;
                let (kept, merged) =
                    (variables.root(*a).min(variables.root(*b)), variables.root(*a).max(variables.root(*b)));
                // One that holds the other would come to hold itself.
                let holds = |outer: usize, inner| {
                    variables.reaches(&variables.variables[outer].shape.ty, inner, &mut FxHashSet::default())
                };
                if kept != merged && (holds(kept, merged) || holds(merged, kept)) {
                    return None;
                } else if kept != merged {
                    for (from, to) in [(merged, kept), (kept, merged)] {
                        let shape = self.persistent.type_variables.variables[from].shape.clone();
                        self.widen_variable(to as u32, &shape)?;
                    }
                    let variables = &mut self.persistent.type_variables.variables;
                    variables[kept].was_read |= variables[merged].was_read;
                    variables[kept].is_fixed |= variables[merged].is_fixed;
                    variables[merged].parent = kept as u32;
                }
                Some(Constant::TypeVariable(kept as u32))
            }
            (Constant::TypeVariable(variable), fixed @ Constant::Type(ty))
            | (fixed @ Constant::Type(ty), Constant::TypeVariable(variable)) => {
                // A variable that already holds more than the fixed type stays free, and the two are kept apart.
                let (wanted, root) = (Shape::of_type((**ty).clone()), self.persistent.type_variables.root(*variable));
                let known = self.persistent.type_variables.variables[root].shape.clone();
                let how = if self.frame().options.dialect == crate::Dialect::Numba {
                    Joining::Promoting
                } else {
                    Joining::Exact
                };
                self.join(&wanted, &known, how).filter(|joined| joined.ty == **ty)?;
                self.widen_variable(*variable, &wanted)?;
                let variables = &mut self.persistent.type_variables;
                let root = variables.root(*variable);
                variables.variables[root].is_fixed = true;
                (variables.resolve(&variables.variables[root].shape.ty) == variables.resolve(ty)).then(|| fixed.clone())
            }
            _ => None,
        }
    }
}
