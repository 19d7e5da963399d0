//! The imports and type aliases with which a text is annotated.
//!
//! Annotations are never evaluated, so these need no values. Each name is bound to a stand-in, which tells a kernel that
//! uses it why it cannot.

use super::{Unavailable, Value, modules, shortened};
use crate::library::{self, ItemKind, names};
use crate::types::Constant;

const REASON: &str = "is for annotations, and has no value in a sandbox";

const FEATURES: &str = "absolute_import annotations barry_as_FLUFL division generator_stop generators nested_scopes \
    print_function unicode_literals with_statement";
const ABSTRACT: &str = "AsyncGenerator AsyncIterable AsyncIterator Awaitable ByteString Callable Collection Container \
    Coroutine Generator Hashable ItemsView Iterable Iterator KeysView Mapping MappingView MutableMapping \
    MutableSequence MutableSet Reversible Sequence Set Sized ValuesView";
const TYPING: &str = "AbstractSet Annotated Any AnyStr AsyncContextManager BinaryIO ChainMap ClassVar Concatenate \
    ContextManager Counter DefaultDict Deque Dict Final ForwardRef FrozenSet Generic IO List Literal LiteralString \
    Match NamedTuple Never NewType NoDefault NoReturn NotRequired Optional OrderedDict ParamSpec ParamSpecArgs \
    ParamSpecKwargs Pattern Protocol ReadOnly Required Self SupportsAbs SupportsBytes SupportsComplex SupportsFloat \
    SupportsIndex SupportsInt SupportsRound TYPE_CHECKING Text TextIO Tuple Type TypeAlias TypeAliasType TypeGuard \
    TypeIs TypeVar TypeVarTuple TypedDict Union Unpack assert_never assert_type cast final no_type_check overload \
    override reveal_type runtime_checkable";

/// The classes of the library's modules that it lacks, or implements as functions.
const OTHER_CLASSES: [(&str, &str); 9] = [
    ("builtins", "BaseExceptionGroup ExceptionGroup StopAsyncIteration"),
    ("builtins", "enumerate filter map memoryview reversed super zip"),
    ("operator", "attrgetter itemgetter methodcaller"),
    ("random", "SystemRandom"),
    (
        "numpy",
        "broadcast busdaycalendar bytes_ character clongdouble complex256 finfo flexible float128 iinfo longdouble",
    ),
    ("numpy", "matrix memmap ndenumerate ndindex nditer object_ poly1d recarray record str_ ufunc vectorize"),
    ("numpy.polynomial", "Chebyshev Hermite HermiteE Laguerre Legendre Polynomial"),
    ("numpy.polynomial.polynomial", "Polynomial"),
    ("numpy.random", "BitGenerator MT19937 PCG64 PCG64DXSM Philox SFC64 SeedSequence"),
];

/// For a module that serves only annotations, lists of the names that `import *` gives.
fn exported_by(module: &str) -> Option<&'static [&'static str]> {
    match module {
        "collections.abc" => Some(&[ABSTRACT]),
        "numpy.typing" => Some(&["ArrayLike DTypeLike NDArray"]),
        "typing" | "typing_extensions" => Some(&[ABSTRACT, TYPING]),
        _ => None,
    }
}

pub fn stand_in(name: impl Into<String>) -> Value {
    let hint = "use it only in annotations and type aliases, and leave it out here";
    Value::Unavailable(Unavailable { name: name.into(), reason: REASON, hint }.into())
}

pub fn is_for_annotations(value: &Value) -> bool {
    matches!(value, Value::Unavailable(it) if it.reason == REASON)
}

fn is_class(qualified: &str) -> bool {
    let (module, name) = qualified.rsplit_once('.').unwrap_or_default();
    let is_exception = name.ends_with("Error") || name.ends_with("Warning");
    names::is_built_in_class(qualified)
        || library::index().named(qualified).is_some_and(|item| item.kind == ItemKind::Class)
        || (is_exception && ["builtins", "numpy.exceptions"].contains(&module))
        || OTHER_CLASSES.iter().any(|(owner, classes)| *owner == module && classes.split(' ').any(|it| it == name))
}

/// The names that an import binds, if it serves only annotations.
pub fn imported(path: &str, member: Option<&str>, name: Option<&str>) -> Option<Vec<(String, Value)>> {
    let (top, qualified) = (path.split('.').next()?, format!("{path}.{}", member.unwrap_or_default()));
    let value_of = |it: &str| if it == "TYPE_CHECKING" { Value::bool(false) } else { stand_in(format!("{path}.{it}")) };
    let (name, value) = match (exported_by(path), member, name) {
        (_, Some(feature), _) if path == "__future__" => {
            return FEATURES.split(' ').any(|it| it == feature).then(Vec::new);
        }
        (Some(_), None, Some(name)) => (name, stand_in(path)),
        (Some(_), None, None) => (top, modules::find(top).unwrap_or_else(|| stand_in(top))),
        (Some(lists), Some("*"), _) => {
            return Some(lists.iter().flat_map(|list| list.split(' ')).map(|it| (it.into(), value_of(it))).collect());
        }
        (Some(_), Some(member), _) => (name.unwrap_or(member), value_of(member)),
        (None, Some(member), _) => {
            let is_unknown_class =
                library::MODULES.contains(&path) && is_class(&qualified) && modules::member(path, member).is_none();
            (is_unknown_class || exported_by(&qualified).is_some())
                .then(|| (name.unwrap_or(member), value_of(member)))?
        }
        (None, None, _) => return None,
    };
    Some(vec![(name.into(), value)])
}

/// The stand-in for an expression that spells a type, such as `tuple[int, int]`, `None | np.ndarray`, `npt.NDArray` or
/// `typing.TypeVar("T")`. Its first dotted name tells.
pub fn alias_in<'a>(text: &str, global: impl Fn(&str) -> Option<&'a Value>) -> Option<Value> {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
    let after_none = start.strip_prefix("None").and_then(|rest| rest.trim_start().strip_prefix('|'));
    let start = after_none.unwrap_or(start).trim_start();
    let rest = start.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
    let path = &start[..start.len() - rest.len()];
    let (first, attributes) = path.split_at(path.find('.').unwrap_or(path.len()));
    let qualified = match global(first) {
        Some(value) if is_for_annotations(value) => None,
        Some(Value::Constant(Constant::Library(name) | Constant::Namespace(_, name))) => {
            Some(format!("{name}{attributes}"))
        }
        Some(_) => return None,
        None => Some(format!("builtins.{path}")),
    };
    let is_alias = qualified.is_none_or(|name| {
        ["numpy.typing.", "collections.abc."].iter().any(|module| format!("{name}.").starts_with(module))
            || (is_class(&name) && rest.trim_start().starts_with(['|', '[']))
    });
    is_alias.then(|| stand_in(shortened(text, 200).split_whitespace().collect::<Vec<_>>().join(" ")))
}
