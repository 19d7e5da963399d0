//! `typing.NamedTuple` and `collections.namedtuple`.

use super::{Body, MAX_FIELDS, library_class, listed_names, mistake};
use crate::outline::decorators::Decorator;
use crate::outline::reader::Reader;
use crate::outline::{Class, Field, Outcome, Value};
use crate::types::{HostClassKind, Name};

/// The fields are the annotated names, and their defaults what was assigned to those.
pub fn take_fields(class: &mut Class, body: &mut Body) -> Outcome<()> {
    let names = std::mem::take(&mut body.annotated).into_iter().map(|(name, _)| name);
    set_fields(class, names.map(|name| Field::new(body.take(&name), name)).collect())
}

fn set_fields(class: &mut Class, fields: Vec<Field>) -> Outcome<()> {
    let names: Vec<Name> = fields.iter().map(|field| field.name.clone()).collect();
    if names.len() > MAX_FIELDS || (1..names.len()).any(|at| names[..at].contains(&names[at])) {
        return Err(mistake(format!("a named tuple has at most {MAX_FIELDS} fields, each with a name of its own")));
    }
    Field::check_order(&fields)?;
    class.add_constant("_fields", Value::texts(&names));
    (class.description.parameters, class.fields) = (names.clone(), fields);
    class.description.kind = HostClassKind::NamedTuple { fields: names };
    Ok(())
}

pub fn describe(class: &mut Class) -> Outcome<()> {
    class.require_none_of(&["__init__", "__getitem__", "__len__", "__iter__"])?;
    if class.has_own("__eq__") || class.has_own("__hash__") {
        class.description.refused.push("__hash__".into());
    }
    let usual = ["_asdict", "_field_defaults", "_make", "_replace", "__match_args__", "__slots__"].map(Name::from);
    class.description.attributes.extend(class.fields.iter().map(|field| field.name.clone()).chain(usual));
    Ok(())
}

impl Reader<'_> {
    pub(super) fn make_named_tuple(&mut self, call: &Decorator) -> Outcome<Value> {
        let wrong =
            || mistake("write `namedtuple('Point', 'x y', defaults=[0])` or `NamedTuple('Point', [('x', int)])`");
        let ([name, listed], true) = (&call.arguments[..], call.options.keys().all(|it| &**it == "defaults")) else {
            return Err(wrong());
        };
        let first_of = |pair: &Value| Some(pair.as_sequence()?.first()?.as_text()?.into());
        let names = match call.name {
            "namedtuple" => listed_names(listed)?,
            _ => listed.as_sequence().and_then(|pairs| pairs.iter().map(first_of).collect()).ok_or_else(wrong)?,
        };
        let defaults = call.given("defaults").map_or(Some(&[][..]), Value::as_sequence).ok_or_else(wrong)?;
        let required = names.len().checked_sub(defaults.len()).ok_or_else(wrong)?;
        let defaults = std::iter::repeat_n(None, required).chain(defaults.iter().cloned().map(Some));
        let mut class = Class::named(name.as_text().ok_or_else(wrong)?.into());
        (class.maker, class.description.ancestors) =
            (Some("NamedTuple"), ["tuple", "object"].map(library_class).into());
        set_fields(&mut class, defaults.zip(names).map(|(default, name)| Field::new(default, name)).collect())?;
        self.finish_class(class)
    }
}
