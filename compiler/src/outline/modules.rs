//! All that the top level of a text can import: the modules of the library, and stand-ins for kernbox, Numba and the
//! modules that make classes.

use super::decorators::Decorator;
use super::{Outcome, Unavailable, Value, annotations, classes, refusal, shortened, types};
use crate::Diagnostic;
use crate::library::{self, ItemKind, names};
use crate::types::{Constant, ObjectId};

/// Their ids count down from the highest.
const NAMESPACES: [&str; 13] = [
    "collections",
    "dataclasses",
    "enum",
    "kernbox",
    "kernbox.experimental",
    "kernbox.extending",
    "kernbox.typed",
    "kernbox.types",
    "numba",
    "numba.experimental",
    "numba.extending",
    "numba.typed",
    "numba.types",
];
const DECORATORS: [&str; 5] = ["guvectorize", "jit", "njit", "stencil", "vectorize"];
const SUBMODULES: [&str; 4] = ["experimental", "extending", "typed", "types"];
const FUNCTIONS: [&str; 13] = [
    "get_num_threads",
    "get_thread_id",
    "grad",
    "hessian",
    "jacobian",
    "jvp",
    "literal_unroll",
    "literally",
    "prange",
    "set_num_threads",
    "stop_gradient",
    "value_and_grad",
    "vjp",
];

pub fn namespace_named_by(id: ObjectId) -> Option<&'static str> {
    NAMESPACES.get(usize::try_from(!id.0).ok()?).copied()
}

pub fn find(module: &str) -> Option<Value> {
    Some(Value::Constant(match NAMESPACES.iter().position(|name| *name == module) {
        Some(position) => Constant::Namespace(ObjectId(!(position as u64)), module.into()),
        None if library::MODULES.contains(&module) => Constant::Library(module.into()),
        None => return None,
    }))
}

/// Of a module of the library, only one that the library implements.
pub fn member(module: &str, name: &str) -> Option<Value> {
    let entry = |qualified: String| Some(Value::Constant(Constant::Library(qualified.into())));
    let unavailable = |reason, hint| Some(Value::Unavailable(Unavailable { name: name.into(), reason, hint }.into()));
    let (package, submodule) = module.split_once('.').unwrap_or((module, ""));
    let decorator = |name| Some(Value::Decorator(Decorator::new(name, package == "numba").into()));
    match (submodule, name) {
        _ if let Some(maker) = classes::makers_in(module).find(|maker| *maker == name) => decorator(maker),
        _ if (module, name) == ("collections", "abc") => Some(annotations::stand_in("collections.abc")),
        _ if !is_our_own(module) => {
            let qualified = format!("{module}.{name}");
            let exists = library::index().named(&qualified).is_some()
                || library::MODULES.contains(&&*qualified)
                || names::is_built_in(&qualified)
                || names::scalar_type(&qualified).is_some();
            // The compiler has a name for the class of `None`, and Python has none.
            entry(qualified).filter(|_| exists && !name.starts_with('_') && name != "NoneType")
        }
        ("", "njit") => decorator("jit"),
        ("", _) if let Some(name) = DECORATORS.into_iter().find(|each| *each == name) => decorator(name),
        ("", _) if SUBMODULES.contains(&name) => find(&format!("{package}.{name}")),
        ("", _) if FUNCTIONS.contains(&name) => entry(format!("kernbox.{name}")),
        ("", _) if types::SHORT_NAMES.split(' ').any(|short| short == name) => types::named(name),
        ("types", _) => types::named(name),
        ("typed", "Dict" | "List") => entry(format!("kernbox.typed.{name}")),
        ("extending", "register_jitable") => decorator("register_jitable"),
        ("extending", "overload") => unavailable(
            "runs Python while compiling, so a sandbox refuses it",
            "write an ordinary function, and branch on `isinstance` or `.ndim` in it",
        ),
        ("experimental", "jitclass") => {
            unavailable("is not available in a sandbox", "leave the decorator out, or use `dataclass`")
        }
        _ => None,
    }
}

/// Whether it is kernbox or one of its modules, by that name or Numba's.
fn is_our_own(module: &str) -> bool {
    NAMESPACES.contains(&module) && classes::makers_in(module).next().is_none()
}

fn members(module: &str) -> Vec<(String, Value)> {
    let candidates: Vec<String> = if is_our_own(module) {
        let inner = ["Dict", "List", "jitclass", "overload", "register_jitable"];
        types::all_names().chain(DECORATORS).chain(SUBMODULES).chain(FUNCTIONS).chain(inner).map(Into::into).collect()
    } else {
        let known = library::entries().into_iter().map(|(name, _)| name);
        let known = known.chain(library::MODULES.iter().map(|name| (*name).into()));
        let known = known.chain(classes::makers_in(module).map(|maker| format!("{module}.{maker}")));
        known.filter_map(|name| Some(name.rsplit_once('.').filter(|(owner, _)| *owner == module)?.1.into())).collect()
    };
    candidates.into_iter().filter_map(|name| member(module, &name).map(|value| (name, value))).collect()
}

/// `None` if a kernel is to say what that is.
pub fn attribute(owner: &Value, name: &str) -> Outcome<Option<Value>> {
    match owner {
        Value::Constant(Constant::Library(module)) if library::MODULES.contains(&&**module) => Ok(member(module, name)),
        Value::Constant(Constant::Namespace(id, _)) if let Some(module) = namespace_named_by(*id) => {
            member(module, name).map(Some).ok_or_else(|| missing(module, name))
        }
        Value::Unavailable(it) if annotations::is_for_annotations(owner) => {
            Ok(Some(annotations::stand_in(format!("{}.{}", shortened(&it.name, 200), shortened(name, 100)))))
        }
        _ => Ok(None),
    }
}

/// Whether this is a name of the library, such as `math.inf`, for which its code gives the value.
pub fn is_computed(value: &Value) -> bool {
    let Value::Constant(Constant::Library(name)) = value else { return false };
    library::index().named(name).is_some_and(|item| item.kind == ItemKind::Constant || item.has_decorator("property"))
}

fn missing(module: &str, name: &str) -> Diagnostic {
    let name = shortened(name, 100);
    let hint = match library::closest(name, members(module).into_iter().map(|(name, _)| name)) {
        Some(nearest) => format!("the nearest name is `{nearest}`"),
        None => "compute it outside, and pass the result in".into(),
    };
    refusal(format!("`{module}.{name}` is not available in a sandbox"), hint)
}

/// The names that `import path as name` binds, or with a member `from path import member as name`.
pub fn import(path: &str, wanted: Option<&str>, name: Option<&str>) -> Outcome<Vec<(String, Value)>> {
    if let Some(bound) = annotations::imported(path, wanted, name) {
        return Ok(bound);
    }
    let refused = || {
        refusal(
            format!("text in a sandbox cannot import `{path}`"),
            "it has numpy, kernbox and the modules in the manual's list of functions",
        )
    };
    let (module, top) = (find(path).ok_or_else(refused)?, path.split('.').next().unwrap_or(path));
    let (name, value) = match (wanted, name) {
        (Some("*"), _) => return Ok(members(path)),
        (Some(wanted), _) => (name.unwrap_or(wanted), member(path, wanted).ok_or_else(|| missing(path, wanted))?),
        (None, Some(name)) => (name, module),
        (None, None) => (top, find(top).ok_or_else(refused)?),
    };
    Ok(vec![(name.into(), value)])
}
