//! `dataclasses.dataclass`, and its `field`.

use std::collections::BTreeMap;

use super::{Body, MAX_FIELDS, mistake};
use crate::outline::decorators::Decorator;
use crate::outline::reader::Reader;
use crate::outline::{Class, Compound, Field, Member, Outcome, Role, Value, over_limit, refusal, shortened};
use crate::types::{Constant, HostClassKind, Name};

/// Each with its default.
const OPTIONS: [(&str, bool); 10] = [
    ("eq", true),
    ("frozen", false),
    ("init", true),
    ("kw_only", false),
    ("match_args", true),
    ("order", false),
    ("repr", true),
    ("slots", false),
    ("unsafe_hash", false),
    ("weakref_slot", false),
];
const FIELD_OPTIONS: [&str; 8] =
    ["compare", "default", "default_factory", "hash", "init", "kw_only", "metadata", "repr"];
const ORDERINGS: [(&str, &str); 4] = [("__lt__", "<"), ("__le__", "<="), ("__gt__", ">"), ("__ge__", ">=")];

fn check_names(call: &Decorator, known: &[&str]) -> Outcome<()> {
    let Some(name) = call.options.keys().find(|name| !known.contains(&&***name)) else { return Ok(()) };
    Err(refusal(
        format!("{}() has no option `{}`", call.name, shortened(name, 100)),
        format!("it has {}", known.join(", ")),
    ))
}

impl Field {
    pub(super) fn new(default: Option<Value>, name: Name) -> Self {
        let (is_parameter, is_stored, is_compared, is_shown) = (true, true, true, true);
        Self { name, default, factory: None, is_keyword_only: false, is_parameter, is_stored, is_compared, is_shown }
    }

    pub(super) fn check_order(fields: &[Self]) -> Outcome<()> {
        let is_required = |field: &&Self| field.default.is_none() && field.factory.is_none();
        let positional = fields.iter().filter(|field| field.is_parameter && !field.is_keyword_only);
        match positional.skip_while(is_required).find(is_required) {
            Some(field) => Err(mistake(format!("`{}` has no default, but follows a field with one", field.name))),
            None => Ok(()),
        }
    }

    /// From what was assigned to its name.
    fn declared(name: Name, assigned: Option<Value>, is_keyword_only: bool) -> Outcome<Self> {
        let field = match &assigned {
            Some(Value::Decorator(call)) if call.name == "field" => {
                check_names(call, &FIELD_OPTIONS)?;
                let chosen = |option: &str, default| call.options.get(option).map_or(default, Value::is_true);
                Self {
                    factory: call.options.get("default_factory").cloned(),
                    is_keyword_only: chosen("kw_only", is_keyword_only),
                    is_parameter: chosen("init", true),
                    is_compared: chosen("compare", true),
                    is_shown: chosen("repr", true),
                    ..Self::new(call.options.get("default").cloned(), name)
                }
            }
            _ => Self { is_keyword_only, ..Self::new(assigned, name) },
        };
        if let Some(Value::Compound(Compound::List | Compound::Set | Compound::Dict, _)) = field.default {
            let message = format!("the default of `{}` is mutable", field.name);
            return Err(refusal(message, "use `field(default_factory=...)`"));
        }
        Ok(field)
    }
}

impl Reader<'_> {
    pub(super) fn make_dataclass(&mut self, class: &mut Class, body: &mut Body, call: &Decorator) -> Outcome<()> {
        check_names(call, &OPTIONS.map(|(name, _)| name))?;
        let is_plain = matches!(class.description.kind, HostClassKind::Plain | HostClassKind::Dataclass { .. });
        if class.maker.replace("dataclass").is_some() || !is_plain {
            return Err(mistake("in a sandbox, only a plain class can be made a dataclass"));
        }
        class.options =
            OPTIONS.map(|(name, usual)| (name, call.options.get(name).map_or(usual, Value::is_true))).into();
        class.fields = self.dataclass_fields(class, body)?;
        Field::check_order(&class.fields)?;
        let names_where = |test: fn(&Field) -> bool| -> Vec<Name> {
            class.fields.iter().filter(|field| test(field)).map(|field| field.name.clone()).collect()
        };
        let positional = names_where(|it| it.is_parameter && !it.is_keyword_only);
        let keywords = names_where(|it| it.is_parameter && it.is_keyword_only);
        let (stored, compared) = (names_where(|it| it.is_stored), names_where(|it| it.is_stored && it.is_compared));

        // What the decorator writes hides what the bases have, but not what the class has itself.
        let is_on = |option: &str| class.options[option];
        let by_all_fields = compared.len() == stored.len();
        let mut added = Vec::new();
        for (option, name) in [("init", "__init__"), ("repr", "__repr__"), ("eq", "__eq__")] {
            let is_built_in = is_on(option) && (option != "eq" || by_all_fields);
            added.extend(is_built_in.then(|| Member { name: name.into(), role: Role::BuiltIn, value: Value::NONE }));
        }
        if is_on("eq") || is_on("unsafe_hash") {
            let role = if is_on("frozen") || is_on("unsafe_hash") { Role::BuiltIn } else { Role::Constant };
            added.push(Member { name: "__hash__".into(), role, value: Value::NONE });
        }
        let equality = Some(("__eq__", "==")).filter(|_| is_on("eq") && !by_all_fields);
        for (name, operator) in ORDERINGS.into_iter().filter(|_| is_on("order")).chain(equality) {
            let [own, other] =
                ["self", "other"].map(|it| compared.iter().map(|field| format!("{it}.{field}, ")).collect::<String>());
            let text = format!(
                "lambda self, other: ({own}) {operator} ({other}) if type(other) is type(self) else NotImplemented"
            );
            added.push(Member { name: name.into(), role: Role::Generated, value: self.generated(name, text)? });
        }
        if is_on("repr") {
            // An exported module has no Python to write an instance, so the library does.
            let value = Value::texts(&names_where(|it| it.is_stored && it.is_shown));
            added.push(Member { name: "_kernbox_shown".into(), role: Role::Constant, value });
        }
        class.members.extend(added.into_iter().filter(|member| body.get(&member.name).is_none()));
        if class.options["init"] {
            class.description.parameters = [positional, keywords].concat();
        }
        class.description.kind = HostClassKind::Dataclass { fields: stored };
        Ok(())
    }

    /// Those of the bases and then its own. A field that is declared again keeps its place.
    fn dataclass_fields(&self, class: &Class, body: &mut Body) -> Outcome<Vec<Field>> {
        let mut declared: Vec<_> = self.ancestors_of(class).rev().flat_map(|base| base.fields.clone()).collect();
        let mut is_keyword_only = class.options["kw_only"];
        for (name, annotation) in std::mem::take(&mut body.annotated) {
            is_keyword_only |= &*annotation == "KW_ONLY";
            if !["ClassVar", "KW_ONLY"].contains(&&*annotation) {
                let inherited = || self.ancestors_of(class).flat_map(|base| &base.members).find(|it| it.name == name);
                let assigned = body.take(&name).or_else(|| Some(inherited()?.value.clone()));
                let field = Field::declared(name.clone(), assigned, is_keyword_only)?;
                body.members.extend(field.default.clone().map(|value| Member { name, role: Role::Constant, value }));
                declared.push(Field { is_stored: &*annotation != "InitVar", ..field });
            }
        }
        let mut fields: Vec<Field> = Vec::new();
        for field in declared {
            match fields.iter().position(|known| known.name == field.name) {
                Some(known) => fields[known] = field,
                None if fields.len() == MAX_FIELDS => {
                    return Err(over_limit(format!("this exceeds the limit of {MAX_FIELDS} fields"), "use an array"));
                }
                None => fields.push(field),
            }
        }
        Ok(fields)
    }

    /// A method that the decorator writes.
    fn generated(&mut self, name: &str, text: String) -> Outcome<Value> {
        let source = self.forwarder(name.into(), text);
        self.charge_for(&source)?;
        let (parameters, documentation, written, signatures, calling) = Default::default();
        let kernel = crate::outline::Kernel { source, parameters, documentation, written, signatures, calling };
        Ok(Value::Constant(Constant::Function(self.register(kernel)?)))
    }
}

/// `found` is all that the class has or inherits.
pub fn describe(class: &mut Class, found: &BTreeMap<Name, Member>) {
    let description = &mut class.description;
    if !found.contains_key("__init__") {
        description.parameters.clear();
    }
    description.equals_by_fields = found.contains_key("__eq__");
    description.is_frozen = class.options.get("frozen") == Some(&true);
    description.attributes.extend(["__dataclass_fields__", "__match_args__"].map(Name::from));
}
