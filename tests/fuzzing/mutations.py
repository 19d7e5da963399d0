"""Ways to damage the text of a kernel. Each takes a `random.Random`, the text, and other texts to borrow from."""

import ast
import copy
import functools
import keyword
import re

TOKEN = r"""\w+(?:\.\d+)?|"[^"\n]*"|\n *|[-+*/<>=!:]=|\*\*|//|<<|>>|->| +|."""
WORDS = [
    *keyword.kwlist,
    *"( ) [ ] { } , : ; . ... = := += @ @= * ** / // % - ~ < == -> \\ # ' \" ''' f' {} !r _ match case".split(),
    *("\n", "\n    ", "\n        ", "\t", " "),
]
ODD_CHARACTERS = (
    "\0\t\f\v\r\x1b\x7f\x85\xa0\xad\xb5é\u0301\u0660\u200b\u2028\u202e\ufeff\ufb01\uff41\uffff中😀\U0010ffff"
)
ODD_LITERALS = (
    *("0x", "0b2", "1__0", "1e", "1.e+", "09", "1e999j", "9" * 5000, "0x" + "f" * 300, "1if 1else 2"),
    *(r"'\N{DASH}'", r"'\N{'", r"'\ud800'", r"'\U00110000'", r"'\x'", r"b'\777'", r"'\777'", "b'é'", "'a' b'a'"),
    *(
        "f'{'",
        "f'{x!}'",
        "f'{x:{n}.{n}f}'",
        "f'{x=}'",
        "f'é{x=!r:é>9}'",
        r"f'\n\t{é}'",
        "f'''\n{\nq}'''",
        "f'{n:{n:{n}}}'",
    ),
    *("'\\n' * 20 + q", "{'" + "\\n" * 20 + "': 1}.q", "q" * 3000, "x." + "q" * 3000, "np." + "q" * 3000),
)
EXPRESSIONS = (
    *"a m n x 0 1 -1 2 64 0.0 -0.0 1e308 1j True None ... '' 'ab' b'' () [] {} (1,) (n,x) [x] [[n]] {n} {n:x}".split(),
    *"2**31 2**63 -2**63 2**63-1 2**64 10**30 10**400 1<<n".split(),
    *"1//0 a[0] a[:0] m[0] m.T m.shape a.dtype a>0 a[None]".split(),
    *"np math kernel len int float range print".split(),
    *"tuple np.int8 np.sum np.add np.nan a.sum ValueError ValueError(n)".split(),
    *"np.int8(-128) np.uint64(n) np.float16(x) np.bool_(n) np.array(x)".split(),
    *"range(n) range(0) slice(n) zip() iter(a)".split(),
    *("lambda: n", "lambda v: v", "(v for v in a)", "[v for v in ()]", "(yield)", "(yield n)", "(n := x)", "*m.shape"),
    *("a if n else None", "n and x", "(1, 2.5, 'c')[n]", "(0,) * 300", "np.dtype('i2')", "undefined", "enumerate(m)"),
)
WRAPPERS = (
    *"-Q;not Q;~Q;Q[0];Q[n];Q[::-1];Q[Q];a[Q];m[Q, Q];a[Q:];a[::Q];Q();Q(n);Q.T;Q.real;Q.shape;(Q,);[Q];{Q: Q}".split(
        ";"
    ),
    *"Q + Q;Q * n;Q ** Q;Q @ Q;Q % Q;Q << Q;Q == Q;Q is Q;Q in Q;n in Q;Q or n;Q if n else x;x if Q else Q;(*Q,)".split(
        ";"
    ),
    *"len(Q);int(Q);str(Q);bool(Q);list(Q);tuple(Q);range(Q);max(Q);sum(Q);next(Q);type(Q);hash(Q);round(Q, Q)".split(
        ";"
    ),
    *"np.array(Q);np.zeros(Q);np.zeros(2, Q);np.exp(Q);m.sum(Q);a.reshape(Q);isinstance(Q, Q);f'{Q}';max(*Q)".split(
        ";"
    ),
    *("[v for v in Q]", "(lambda: Q)()", "(Q for v in a)", "print(Q)", "max(**Q)", "np.where(Q, Q, x)"),
)
STATEMENTS = (
    *"return;return Q;break;continue;raise;raise Q;raise Q from Q;assert Q, Q".split(";"),
    *"del x;del Q[0];yield Q;yield from Q".split(";"),
    *"x = Q;n = Q;a = Q;n += Q;a += Q;a[Q] = Q;m[:] = Q;Q.real = n;n, x = Q;n, *x = Q;() = Q;x: Q;global g".split(";"),
    *("import math as x", "from numpy import sum as n", "class C: pass", "def x(v=Q): return x", "nonlocal n"),
    *("if Q:\n S", "if n:\n S\nelse:\n x = Q", "while Q:\n S\n break", "while n < 4:\n n += 1\n S", "with Q as x:\n S"),
    *("for v in Q:\n S", "for n in range(3):\n S\nelse:\n S", "for v in (1, 2.5):\n S", "for v in kb.prange(n):\n S"),
    *("try:\n S\nexcept Q:\n S", "try:\n S\nexcept Exception as x:\n raise", "try:\n S\nfinally:\n S", "if False:\n S"),
    *("def inner():\n S\ninner()", "match Q:\n case (1, v): S\n case None: S"),
)
NESTINGS = (
    *(("(", ")"), ("[", "]"), ("(", ",)"), ("-", ""), ("not ", ""), ("abs(", ")"), ("lambda: ", ""), ("{1: ", "}")),
    *(("", " + n"), ("", " ** x"), ("", " and n"), ("", " < n"), ("", ".real"), ("", "[0]"), ("", "()"), ("a[", "]")),
    *(("x if n else ", ""), ("[", " for v in a]"), ("(lambda: ", ")()"), ("(n := ", ")"), ("await ", "")),
)
DEPTHS = (12, 30, 99, 199, 201, 1000, 2100)


def change_tokens(choices, text, others):
    tokens = re.findall(TOKEN, text)
    for _ in range(choices.choice((1, 1, 2))):
        at = choices.randrange(len(tokens) + 1)
        pool = choices.choice((WORDS, WORDS, ODD_LITERALS, EXPRESSIONS, tokens or WORDS, [""]))
        tokens[at : at + choices.choice((0, 1, 1, 1, 2))] = [choices.choice(pool)]
    return "".join(tokens)


def change_characters(choices, text, others):
    for _ in range(choices.choice((1, 1, 2, 5))):
        at = choices.randrange(len(text) + 1)
        new = choices.choice((choices.choice(ODD_CHARACTERS), choices.randbytes(2).decode("latin-1"), ""))
        text = text[:at] + new + text[at + choices.randrange(2) :]
    return text[: choices.randrange(len(text) + 1)] if choices.random() < 0.1 else text


def respell(choices, text, others):
    """Keeps most texts valid, but moves their byte offsets away from their columns."""
    text = change_tree(choices, text, others)
    name = choices.choice(("é", "中文", "\xb5", "\ufb01", "\U0001d431", "x\u0301"))
    text = re.sub(rf"\b{choices.choice('amnx')}\b", name, text)
    old, new = choices.choice(
        (("\n", "\r\n"), ("\n", "\r"), ("    ", "\t"), ("\n", " # \u2028😀\n"), (", ", ", \\\n"), ("\n", "\n\f\n"))
    )
    return text.replace(old, new)


def nest(choices, text, others):
    depth = choices.choice(DEPTHS)
    if choices.random() < 0.8:
        before, after = choices.choice(NESTINGS)
        body = f" return {before * depth}{choices.choice('anx')}{after * depth}"
    elif choices.random() < 0.3:
        body = " if n == 0: x = 1\n" + " elif n == 1: x = 2\n" * depth
    else:
        header, depth = choices.choice(("if n:", "while n < 0:", "for i in range(1):", "def f():")), min(depth, 120)
        body = "".join(f"{' ' * level}{header}\n" for level in range(1, depth)) + " " * depth + "x += 1"
    return f"def kernel(a, m, n, x):\n{body}\n"


def change_tree(choices, text, others):
    tree = ast.parse(text)
    for _ in range(choices.choice((1, 1, 1, 2, 3))):
        donor = choices.choice((tree, _parsed(choices.choice(others))))
        change = _change_expression if choices.random() < 0.55 else _change_statement
        change(choices, tree, donor)
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


_parsed = functools.cache(ast.parse)


def _places(tree, kind):
    """Each node of a kind below the top level, with a function that replaces it by a list of one node or more."""
    for parent in ast.walk(tree):
        if isinstance(parent, ast.Module | ast.JoinedStr | ast.FormattedValue | ast.pattern):
            continue
        for field, value in ast.iter_fields(parent):
            if isinstance(value, kind):
                yield value, lambda new, parent=parent, field=field: setattr(parent, field, new[0])
            for index, item in enumerate(value if isinstance(value, list) else ()):
                if isinstance(item, kind):
                    yield item, functools.partial(value.__setitem__, slice(index, index + 1))


def _expressions(tree):
    return [
        (node, replace)
        for node, replace in _places(tree, ast.expr)
        if isinstance(getattr(node, "ctx", ast.Load()), ast.Load) and not isinstance(node, ast.Slice | ast.Starred)
    ] or [(ast.Constant(0), len)]


def _expression(text):
    return ast.parse(f"[{text}]").body[0].value.elts[0]


def _filled(template, expression, statement=None):
    """The statements of a template, with `Q` and `S` replaced."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node):
            return copy.deepcopy(expression) if node.id == "Q" else node

        def visit_Expr(self, node):
            return copy.deepcopy(statement) if getattr(node.value, "id", "") == "S" else self.generic_visit(node)

    return Fill().visit(ast.parse(template)).body


def _change_expression(choices, tree, donor):
    node, replace = choices.choice(_expressions(tree))
    way = choices.random()
    if way < 0.2:
        return replace([copy.deepcopy(choices.choice(_expressions(donor))[0])])
    if way < 0.8:
        node = _expression(choices.choice(EXPRESSIONS))
    replace([node if way < 0.55 else _filled(choices.choice(WRAPPERS), node)[0].value])


def _change_statement(choices, tree, donor):
    node, replace = choices.choice(list(_places(tree, ast.stmt)))
    way = choices.random()
    if way < 0.1:
        return replace([ast.Pass()])
    if way < 0.3:
        new = [copy.deepcopy(choices.choice(list(_places(donor, ast.stmt)))[0])]
    else:
        template = choices.choice(STATEMENTS)
        new = _filled(template, _expression(choices.choice(EXPRESSIONS)), node)
        if " S" in template:
            return replace(new)
    replace([*new, node])


MUTATIONS = (*[change_tree] * 12, *[change_tokens] * 4, change_characters, change_characters, respell)
