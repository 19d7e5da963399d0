"""No part of the package uses another's private names. A part is a subpackage, or a module at the top.

`lint-imports` checks which parts may use each other at all.
"""

import ast
from pathlib import Path

import pytest

import kernbox

ROOT = Path(kernbox.__file__).parent
TREES = {path: ast.parse(path.read_text("utf-8")) for path in sorted(ROOT.rglob("*.py*")) if path.suffix != ".pyc"}
# These hold the base class of `Kernel` and its subclasses, which share its private members.
KERNEL_CLASSES = {"_native", "_kernel", "_ufuncs"}


def part_of(path):
    return path.relative_to(ROOT).parts[0].partition(".")[0]


def is_private(name):
    # The marks that kernbox puts on its users' classes are for any part to read, like that of a named tuple.
    return name.startswith("_") and not name.endswith("__") and not name.startswith(("_kernbox_", "_fields"))


def interface_of(package):
    body = TREES[ROOT / package / "__init__.py"].body
    lists = (node.value for node in body if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__")
    return ast.literal_eval(next(lists, "[]"))


def imports_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = [node.module] if isinstance(node, ast.ImportFrom) else []
            yield from (".".join([*filter(None, start), alias.name]).split(".") for alias in node.names)


def forbidden_imports(part, tree):
    for package, *names in imports_of(tree):
        if package != "kernbox" or names[:1] == [part]:
            continue
        if not names or names[0] not in map(part_of, TREES):
            # The top of the package is above every layer.
            is_allowed = False
        else:
            is_listed = len(names) == 1 or not (ROOT / names[0]).is_dir() or names[1] in interface_of(names[0])
            is_allowed = is_listed and not any(map(is_private, names[1:]))
        if not is_allowed:
            yield ".".join([package, *names])


def definitions_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self":
            yield node.attr


def forbidden_attributes(part, tree):
    """Without types to go by, a name is taken for another's if only other parts define it."""
    parts = KERNEL_CLASSES if part in KERNEL_CLASSES else {part}
    own = {name for (owner, name) in DEFINED if owner in parts}
    foreign = {name for _, name in DEFINED} - own
    insiders = {"self", "cls", "super()", *(node.name for node in tree.body if isinstance(node, ast.ClassDef))}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in foreign and ast.unparse(node.value) not in insiders:
            yield ast.unparse(node)


DEFINED = {(part_of(path), name) for path, tree in TREES.items() for name in definitions_of(tree) if is_private(name)}


def trespasses(part, tree):
    return [*forbidden_imports(part, tree), *forbidden_attributes(part, tree)]


def test_each_part_keeps_to_the_interfaces_of_the_others():
    # The stub of the native module names whatever classes that is handed.
    found = {path: trespasses(part_of(path), tree) for path, tree in TREES.items() if path.suffix == ".py"}
    assert {str(path.relative_to(ROOT)): names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "line",
    [
        "import kernbox",
        "from kernbox import njit",
        "from kernbox.sandbox._errors import note_line",
        "from kernbox._kernel.base import Kernel",
        "from kernbox._options import _UNITS",
        "kernel._options.given",
    ],
)
def test_a_trespass_is_noticed(line):
    assert len(trespasses("client", ast.parse(line))) == 1
