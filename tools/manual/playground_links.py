"""Gives each example of the manual that the playground can run a link that opens it there.

A page's examples are one script. A link has the first call of a function that its example defines, and those of the
script's imports, constants and definitions that the call needs.
"""

import ast
import base64
import enum
import json
import numbers
import re
import warnings
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

import kernbox as kb
from kernbox.export import NotPortable

_EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```output\n.*?^```\n)?", re.MULTILINE | re.DOTALL)
# What an expression of the playground's form can use without an import.
_IMPORTS = "import cmath\nimport math\nimport numpy as np\n"
_FIXED = numbers.Number | np.generic | str | bytes | enum.Enum | range | None


def _bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import(names=names) | ast.ImportFrom(names=names):
            return [each.asname or each.name.partition(".")[0] for each in names]
        case ast.Assign(targets=targets):
            names_in = (node for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
            return [node.id for node in names_in if isinstance(node.ctx, ast.Store)]
    return []


def _read_by(tree: ast.AST) -> set[str]:
    """The globals. A function's own variables are not."""
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.id for node in names if isinstance(node.ctx, ast.Store) and not isinstance(tree, ast.Assign)}
    return {node.id for node in names if isinstance(node.ctx, ast.Load)} - own


class _Script:
    def __init__(self) -> None:
        self.statements: list[tuple[ast.stmt, str]] = []

    def add(self, statement: ast.stmt, example: str) -> None:
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        self.statements.append((statement, "\n".join(example.split("\n")[first - 1 : statement.end_lineno])))

    def text_for(self, names: set[str]) -> str:
        kept: list[str] = []
        for statement, text in reversed(self.statements):
            if names & set(_bound_by(statement)):
                names = names - set(_bound_by(statement)) | _read_by(statement)
                kept.insert(0, f"\n\n{text}\n\n" if isinstance(statement, ast.FunctionDef | ast.ClassDef) else text)
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join(kept)).strip() + "\n"

    def written_out(self, argument: ast.expr) -> ast.expr:
        """The form shows what a variable holds, in place of its name."""
        for statement, _ in reversed(self.statements):
            if isinstance(argument, ast.Name) and argument.id in _bound_by(statement):
                is_simple = isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)
                return statement.value if is_simple and isinstance(statement, ast.Assign) else argument
        return argument

    def work_for(self, call: ast.Call, function: ast.FunctionDef) -> dict[str, Any] | None:
        parameters = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        given = dict(zip(parameters, call.args)) | {f"{each.arg}": each.value for each in call.keywords}
        parameters += [each.arg for each in function.args.kwonlyargs]
        if len(given) != len(call.args) + len(call.keywords) or not given.keys() <= set(parameters):
            return None
        given = {name: self.written_out(value) for name, value in given.items()}
        source = self.text_for({function.name}.union(*map(_read_by, given.values())))
        rows = [[name, ast.unparse(given[name]) if name in given else "", "", ""] for name in parameters]
        return {"source": source, "function": function.name, "arguments": rows, "view": "result"}


def _can_run(work: dict[str, Any]) -> bool:
    listed = "".join(f"{expression}, " for _, expression, _, _ in work["arguments"] if expression)
    text = f"{work['source']}{_IMPORTS}def _arguments():\n    return ({listed})\n"
    try:
        module = kb.Sandbox(timeout=60, compile_timeout=60).compile(text, portable=True)
        kernel, values = module[work["function"]], module["_arguments"]()
        given = dict(zip((name for name, expression, _, _ in work["arguments"] if expression), values))
        marked = {name: it if isinstance(it, _FIXED) else kb.writable(it) for name, it in given.items()}
        in_order = list(given) == kernel.parameters[: len(given)]
        if (kernel.run(*marked.values()) if in_order else kernel.run(**marked)).error:
            return False
        module["_arguments"].build(()).wasm()
        if kernel.kind == "function":
            passed = ", ".join(
                expression if in_order else f"{name}={expression}"
                for name, expression, _, _ in work["arguments"]
                if expression
            )
            calling = f"{text}def _call():\n    return {work['function']}({passed})\n"
            kb.Sandbox(timeout=60, compile_timeout=60).compile(calling, portable=True)["_call"].build(()).wasm()
    except (kb.KernelError, NotPortable):
        return False
    return True


def _candidates(example: str, script: _Script) -> Iterator[dict[str, Any] | None]:
    """Enters all of the example in the script, if it is followed to its end."""
    functions: dict[str, ast.FunctionDef] = {}
    for statement in ast.parse(example).body:
        if isinstance(statement, ast.FunctionDef):
            functions[statement.name] = statement
        elif isinstance(statement, ast.Assert | ast.Assign | ast.Expr | ast.With):
            for call in ast.walk(statement):
                match call:
                    case ast.Call(func=ast.Name(id=name)) if name in functions:
                        yield script.work_for(call, functions[name])
                    # As in `timed(kernel, x)`.
                    case ast.Call(args=[ast.Name(id=name) as function, *rest]) if name in functions:
                        yield script.work_for(ast.Call(function, rest, call.keywords), functions[name])
        script.add(statement, example)


def fragment(work: dict[str, Any]) -> str:
    """In the format that `playground/src/link.ts` reads."""
    packed = zlib.compress(json.dumps(work, separators=(",", ":")).encode(), 9, wbits=-15)
    return f"#1/{base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def with_links(page: str) -> str:
    script = _Script()

    def linked(example: re.Match[str]) -> str:
        with warnings.catch_warnings(action="ignore"):
            work = next(filter(_can_run, filter(None, list(_candidates(example[1], script)))), None)
        if work is None:
            return example[0]
        address, name = f"playground/index.html{fragment(work)}", work["function"]
        return f'{example[0]}\n<p class="try"><a href="{address}">Open <code>{name}</code> in the playground</a></p>\n'

    return _EXAMPLE.sub(linked, page)
