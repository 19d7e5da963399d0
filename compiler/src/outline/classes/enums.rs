//! `Enum`, `IntEnum`, `StrEnum`, `Flag` and `IntFlag`.

use super::{Body, library_class, listed_names, mistake};
use crate::outline::decorators::Decorator;
use crate::outline::reader::Reader;
use crate::outline::{Class, Compound, Outcome, Role, Value, refusal};
use crate::types::{Constant, HostClassKind, Name, Scalar};

pub fn is_kind(maker: &str) -> bool {
    maker.ends_with("Enum") || maker.ends_with("Flag")
}

/// The class of which the members are instances too.
pub fn data_class_of(maker: &str) -> Option<&'static str> {
    [("Int", "int"), ("Str", "str")].into_iter().find(|(start, _)| maker.starts_with(start)).map(|(_, class)| class)
}

fn as_int(value: &Value) -> Option<i64> {
    if let Value::Number(Scalar::INT, [word, _]) = value { Some(*word as i64) } else { None }
}

/// An enum looks its members up by value, which takes long for what cannot be hashed.
fn is_plain(value: &Value) -> bool {
    match value {
        Value::Compound(Compound::Tuple, items) => items.iter().all(is_plain),
        _ => {
            matches!(value, Value::Number(..) | Value::Constant(Constant::None | Constant::Str(_) | Constant::Bytes(_)))
        }
    }
}

impl Class {
    pub(super) fn enum_kind(&self) -> Option<&'static str> {
        self.maker.filter(|maker| is_kind(maker))
    }
}

impl Body {
    /// The value of a new member: what `auto()` stands for, or that of the member of which it is an alias.
    pub(super) fn member_value(&self, name: &str, written: Value) -> Outcome<Value> {
        let mut earlier = self.members.iter().filter(|it| it.role == Role::Member).map(|it| &it.value);
        let kind = self.enum_kind.unwrap_or_default();
        if self.get(name).is_some() {
            return Err(mistake(format!("`{name}` is already defined")));
        } else if super::word_for(&written) != Some("auto") {
            let is_equal = |it: &&Value| match (it.as_integer(), written.as_integer()) {
                (Some(a), Some(b)) => a == b,
                _ => it.as_real().is_some() && it.as_real() == written.as_real(),
            };
            let unfit = || refusal(format!("the member `{name}` cannot be {written}"), "use a number, text or a tuple");
            return Some(earlier.find(is_equal).unwrap_or(&written).clone()).filter(is_plain).ok_or_else(unfit);
        } else if kind == "StrEnum" {
            return Ok(Value::Constant(Constant::Str(name.to_lowercase().into())));
        }
        let next = earlier.map(as_int).collect::<Option<Vec<_>>>().and_then(|all| match all.into_iter().max() {
            Some(highest) if kind.ends_with("Flag") => {
                (highest.unsigned_abs() + 1).checked_next_power_of_two()?.try_into().ok()
            }
            highest => highest.unwrap_or(0).checked_add(1),
        });
        let next: i64 = next.ok_or_else(|| refusal("`auto()` cannot follow these values", "write the value"))?;
        Ok(Value::Number(Scalar::INT, [next as u64, 0]))
    }
}

pub fn describe(class: &mut Class) -> Outcome<()> {
    class.require_none_of(&["__init__"])?;
    let is_flag = class.maker.is_some_and(|maker| maker.ends_with("Flag"));
    let data = ["int", "float", "str"].into_iter().find(|it| class.description.ancestors.contains(&library_class(it)));
    let mut members = Vec::new();
    for member in class.members.iter_mut().filter(|member| member.role == Role::Member) {
        let fitted = match (data, &member.value) {
            (_, value) if is_flag => as_int(value).filter(|bits| *bits >= 0).map(|_| value.clone()),
            (Some("int"), value) => as_int(value).map(|_| value.clone()),
            (Some("float"), value) => value.as_real().map(|real| Value::Number(Scalar::FLOAT, [real.to_bits(), 0])),
            (Some(_), value) => value.as_text().map(|_| value.clone()),
            (None, value) => Some(value.clone()),
        };
        member.value =
            fitted.ok_or_else(|| mistake(format!("`{}` cannot be {} in this enum", member.name, member.value)))?;
        members.push(member.name.clone());
    }
    let keeps_any_bits = class.maker == Some("IntFlag");
    let description = &mut class.description;
    if is_flag {
        // Combinations are members too, but not among those that are listed.
        description.refused.extend(["__new__", "name", "__invert__", "__contains__"].map(Name::from));
        description
            .refused
            .extend(["__and__", "__or__", "__xor__"].map(Name::from).into_iter().filter(|_| !keeps_any_bits));
    }
    description.attributes.extend(["name", "value"].map(Name::from));
    description.kind = HostClassKind::Enum { members, is_value: data.is_some(), is_flag: keeps_any_bits };
    Ok(())
}

impl Reader<'_> {
    /// As in `Enum("Colour", "RED GREEN")`.
    pub(super) fn make_enum(&mut self, call: &Decorator) -> Outcome<Value> {
        let wrong = || mistake("write `Enum('Colour', 'RED GREEN')` or `Enum('Colour', {'RED': 1})`, or a class");
        let ([name, members], true) = (&call.arguments[..], call.options.is_empty()) else { return Err(wrong()) };
        let named = |pair: &[Value]| Some((pair.first()?.as_text()?.into(), pair.get(1)?.clone()));
        let automatic = |name| (name, Value::Decorator(Decorator::new("auto", false).into()));
        let members: Option<Vec<(Name, Value)>> = match (members, listed_names(members)) {
            (_, Ok(names)) => Some(names.into_iter().map(automatic).collect()),
            (Value::Compound(Compound::Dict, items), _) => items.chunks(2).map(named).collect(),
            _ => members.as_sequence().and_then(|pairs| pairs.iter().map(|pair| named(pair.as_sequence()?)).collect()),
        };
        let maker = Value::Decorator(Decorator::new(call.name, false).into());
        let mut class = self.derive(name.as_text().ok_or_else(wrong)?.into(), &[maker])?;
        self.body = Some(Body { enum_kind: class.enum_kind(), ..Body::default() });
        members.ok_or_else(wrong)?.into_iter().try_for_each(|(name, value)| self.assign_member(&name, value))?;
        class.members = self.end_body().members;
        self.finish_class(class)
    }
}
