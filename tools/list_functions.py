"""Prints the manual's list of supported functions: `python tools/list_functions.py > docs/functions.md`."""

import ast
import builtins
import collections
import textwrap
from collections.abc import Iterator
from pathlib import Path

from kernbox._native import LIBRARY_MODULES, library_entries

LIBRARY = Path(__file__).parent.parent / "compiler/library"

INTRODUCTION = """\
# Supported functions

These are the names that a kernel can use. They take the arguments and keywords of their originals. A form that is not
supported is refused when the kernel is compiled, and so is any other name, with the nearest one that is listed here.

`tools/list_functions.py` writes this page from the compiler's library."""

# The compiler answers these itself, so the library has no entry for them.
BUILT_IN_MEMBERS = {
    "dtype": ("isnative", "itemsize", "kind", "name", "names", "type"),
    "ndarray": ("dtype", "ndim", "shape", "strides"),
    "number": ("dtype", "imag", "real"),
}


# Classes that only an argument can have.
UNNAMED = ("ctypes.", "kernbox.array of strings", "kernbox.Arrow ", "kernbox.foreign buffer")
# Modules all of whose classes are such, but have members that are listed.
OF_ARGUMENTS = ("pandas", "polars", "pyarrow", "scipy.sparse")


def is_exception(name: str) -> bool:
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, BaseException)


def heading(owner: str, name: str) -> tuple[int, str]:
    """The place and the title of the section that lists a name."""
    if owner == "builtins":
        return 0, "Built-in exceptions" if is_exception(name) else "Built-in functions"
    if owner in LIBRARY_MODULES:
        return 1, f"`{owner}`"
    return 2, "Members of numbers" if owner == "number" else f"Members of `{owner.removeprefix('builtins.')}`"


def inherited_members() -> Iterator[tuple[str, str]]:
    """The library's entries cover only the methods that a class defines itself."""
    modules = [(path.parent, ast.parse(path.read_bytes())) for path in sorted(LIBRARY.rglob("*.py"))]
    classes = [(folder, node) for folder, module in modules for node in module.body if isinstance(node, ast.ClassDef)]

    def ancestors(folder: Path, child: ast.ClassDef) -> Iterator[ast.ClassDef]:
        bases = set(map(ast.unparse, child.bases))
        for home, node in classes:
            if home == folder and node.name in bases:
                yield node
                yield from ancestors(folder, node)

    for folder, node in classes:
        owners = [name for call in node.decorator_list if isinstance(call, ast.Call) for name in call.args]
        methods = [item for base in ancestors(folder, node) for item in base.body if isinstance(item, ast.FunctionDef)]
        for owner in map(ast.literal_eval, owners):
            if not owner.rpartition(".")[2].startswith("_"):
                yield from ((owner, method.name) for method in methods if not method.name.startswith("_"))


def main() -> None:
    entries = [name.rpartition(".")[::2] for name, summary in library_entries() if summary != "Refused."]
    entries += [(owner, name) for owner, names in BUILT_IN_MEMBERS.items() for name in names]
    entries += inherited_members()
    sections = collections.defaultdict(set)
    for owner, name in entries:
        if not f"{owner}.{name}".startswith(UNNAMED) and owner not in OF_ARGUMENTS:
            sections[heading(owner, name)].add(name)
    print(INTRODUCTION)
    for (_, title), names in sorted(sections.items()):
        listed = ", ".join(f"`{name}`" for name in sorted(names, key=lambda name: (name.lower(), name)))
        print(f"\n## {title}\n\n{textwrap.fill(listed, 120)}")


if __name__ == "__main__":
    main()
