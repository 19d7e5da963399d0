"""Strings that are built, cut and searched inside the same control flow as scalars."""

from ..tree import BOOL, INT, Node, statement
from .statements import Statements

WORDS = ("", "a", "ab", " a b ", "Straße", "1,22,333", "né", "中文", "a\U0001f600b", "-12")
# `{0}` is a word and `{1}` a small int. Every change keeps the text short.
CHANGES = (
    *("text = (text + {0})[-12:]", "text = ({0} + text)[:12]", "text = text[{1}:] + text[:{1}]", "text = text[::-1]"),
    *("text = (text * 2)[{1}::2]", "text, word = word, text", "word = {0}", "word = text[:{1}]", "word = str({1})"),
    *(
        "text = text.replace({0}, word)[:12]",
        "text = text.upper()[:12]",
        "text = text.strip()",
        "text = max(text, {0})",
    ),
    *("text = word.join(text.split(','))[:12]", "text = f'{{{1}:3d}}{{word}}'[:12]", "text = text.center(9, '*')"),
    *("text = ''.join(sorted(text))", "text = text.partition('a')[{1} % 3]", "text = text.encode().decode()"),
    "for letter in word:\n    text = letter + text[:9]",
)
RISKY_CHANGES = ("word = text[{1}]", "word = chr({1})", "text = text.split(word)[{1}]", "word = str(int(text[:9]))")
COUNTS = ("len(text)", "text.find({0})", "text.rfind(word)", "text.count({0}, {1})", "sum(map(ord, text))")
TESTS = ("{0} in text", "text == word", "text < {0}", "text.startswith(word)", "bool(text)", "text.isalpha()")


class TextStatements(Statements):
    def __init__(self, choices):
        super().__init__(choices)
        self.allow_everything()
        self.weights[self.change] = 20

    def prologue(self):
        return [statement(f"{name} = {self.pick(WORDS)!r}") for name in ("text", "word")]

    def word_and_count(self):
        word = Node(f"{self.pick(('word', repr(self.pick(WORDS))))}")
        return word, Node(self.pick(("k", "1", "m", *self.indices)), type=INT)

    def change(self, depth):
        return statement(self.pick(CHANGES + RISKY_CHANGES * self.is_risky), *self.word_and_count())

    def leaf(self, ty, depth):
        if self.chance(0.8):
            return super().leaf(ty, depth)
        templates, result = self.pick(((COUNTS, INT), (TESTS, BOOL)))
        return Node(self.pick(templates), self.word_and_count(), result)
