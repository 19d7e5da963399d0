"""Arguments for generated programs, as text, so that a failure can be pasted into a test."""

import dataclasses
import functools
import math
import random

import numpy as np

from support.arrays import sample, special_values
from support.widths import WIDTHS

SIZES = (0, 1, 2, 3, 5, 8, 9, 16, 17, 31, 33, 37, 47, 64, 67, 70, 101)
INNER_SIZES = (0, 1, 2, 3, 4, 5, 9, 19)
# Offsets at which the arithmetic of addresses wraps.
FAR = (2**29, 2**32, -(2**32), 2**44, 2**61, 2**61 + 1, 2**62, 2**63 - 1, -(2**63))
LAYOUTS = ("C", "C", "F", "stepped", "reversed")
RARE_LAYOUTS = ("read-only", "broadcast", "swapped", "unaligned")
# 3037000500 is the first whose square passes 2**63.
LIMITS = (2**31, 2**32, 3_037_000_500, 2**53, 2**62, 2**63, 2**63)


NAMES = {"np": np, "math": math, "sample": sample}


@functools.lru_cache(maxsize=4096)
def _evaluated(expression):
    return eval(expression, NAMES)


@functools.lru_cache(maxsize=64)
def _layout(layout_seed, name):
    shared = random.Random(f"{layout_seed} {name}")
    return shared.choice(RARE_LAYOUTS if shared.random() < 0.15 else LAYOUTS)


def near_a_limit(choices):
    """An int that fits in int64."""
    value = choices.choice((1, 1, -1)) * choices.choice(LIMITS) + choices.choice((-2, -1, -1, 0, 0, 1, 3))
    return max(-(2**63), min(value, 2**63 - 1))


@dataclasses.dataclass(frozen=True)
class Inputs:
    """A recipe for arguments. `n` and `m` bound loops, `k` is a small offset, `q` any, and `p` holds indices.

    `g`, `h` and `j` are ints of any size.
    """

    seed: int
    # Shared by the inputs of one program, since each new mixture of layouts is compiled anew.
    layout_seed: int
    n: int
    m: int
    # How much longer than `n` an array may be.
    slack: int
    special: bool
    overlap: bool
    stray_index: bool
    # Elements that share bytes within an array, or across dtypes. Only loops over scalars give these a meaning.
    entangled: bool
    layouts: bool

    @classmethod
    def draw(cls, choices, layout_seed, same_sizes):
        n = choices.choice(SIZES)
        slack = 0 if same_sizes else choices.choice((0, 1, 3, n + 24, n + 24, n + 24))
        flags = [choices.random() < chance for chance in (0.35, 0.25, 0.15, 0 if same_sizes else 0.12)]
        flags.append(random.Random(layout_seed).random() < 0.4)
        return cls(choices.randrange(1000), layout_seed, n, min(n, choices.choice(INNER_SIZES)), slack, *flags)

    @property
    def width(self):
        """The bits in a vector of the host routines."""
        return WIDTHS[self.seed % len(WIDTHS)]

    def simpler(self):
        for flag in ("special", "layouts", "overlap", "stray_index", "entangled"):
            if getattr(self, flag):
                yield dataclasses.replace(self, **{flag: False})
        for size in ("n", "m", "slack"):
            yield from (dataclasses.replace(self, **{size: less}) for less in SIZES if less < getattr(self, size))

    def arguments(self, parameters):
        """What the text gives. Other programs may get the same arrays, so a run must have copies."""
        values = {}
        for line, (name, _) in zip(self.text(parameters).splitlines(), parameters):
            expression = line.removeprefix(f"{name} = ")
            if ";" in line or expression.partition(".")[0].partition("[")[0] in values or self.n > max(SIZES):
                exec(line, NAMES, values)
            else:
                values[name] = _evaluated(expression)
        return [values[name] for name, _ in parameters]

    def text(self, parameters):
        """Statements that give each parameter a value."""
        lines, arrays = [], {}
        for name, ty in parameters:
            choices = random.Random(self.seed << 8 | ord(name[0]))
            if not ty.rank:
                lines.append(f"{name} = {self._scalar(name, ty, choices)}")
            elif name == "p":
                lines.append(f"p = {self._indices(ty, choices)}")
            elif self.entangled and (line := self._entangled(name, ty, arrays, choices)):
                lines.append(line)
            elif self.overlap and ty in arrays and choices.random() < 0.7:
                lines.append(self._overlapping(name, arrays[ty], ty, choices))
            else:
                arrays[ty] = name
                lines.append(f"{name} = {self._array(name, ty, choices)}")
        return "".join(f"{line}\n" for line in lines)

    def _scalar(self, name, ty, choices):
        if name == "q":
            return choices.choice((0, 1, 1, 2, -1, choices.choice(FAR), choices.choice(FAR)))
        if name in ("g", "h", "j"):
            sizes = (choices.randint(-9, 9), choices.randint(-(2**63), 2**63 - 1) >> choices.randrange(64))
            return near_a_limit(choices) if choices.random() < (0.7 if self.special else 0.2) else choices.choice(sizes)
        if name in ("n", "m", "k"):
            return {"n": self.n, "m": self.m, "k": choices.choice((0, 1, 1, 2, 3, 5, -1, -2))}[name]
        if self.special and choices.random() < 0.5:
            return ty.literal(choices.choice(special_values(ty.dtype))).template
        ordinary = {"b": choices.random() < 0.5, "u": choices.randint(0, 20), "i": choices.randint(-20, 20)}
        real = round(choices.uniform(-4, 4), 2)
        return ty.literal(ordinary.get(ty.kind, complex(real, 1.25) if ty.kind == "c" else real)).template

    def _array(self, name, ty, choices):
        shape = (self.n + choices.choice((self.slack, self.slack, self.slack * 3 // 4)),) * ty.rank
        layout = _layout(self.layout_seed, name) if self.layouts else "C"
        special = ", special=True" if self.special else ""
        return f"sample({ty.dtype!r}, {shape}, {layout!r}, seed={ord(name[0]) + 100 * choices.randrange(2)}{special})"

    def _overlapping(self, name, other, ty, choices):
        shift = choices.choice((1, 1, 2, 3, 7))
        early, late = (", ".join([part] * ty.rank) for part in (f":-{shift}", f"{shift}:"))
        views = [f"{name} = {other}", f"{name} = {other}[::-1]", f"{name} = {other}.T"]
        longer = f"np.pad({other}, (0, {shift}))"
        for targets in (f"{name}, {other}", f"{other}, {name}"):
            views.append(f"{name} = {longer}; {targets} = {name}[{early}], {name}[{late}]")
        return choices.choice(views)

    def _entangled(self, name, ty, arrays, choices):
        others = [other for earlier, other in arrays.items() if earlier.kind in "iu" and earlier.rank == 1]
        if others and ty.kind in "iu" and ty.rank == 1 and choices.random() < 0.6:
            other = choices.choice(others)
            whole = f"np.resize({other}, 8 * len({other}) + 8).astype({other}.dtype)"
            return f"{name} = {whole}; {other}, {name} = {name}[: len({other})], {name}.view({ty.dtype!r})[1:]"
        if choices.random() < 0.6:
            return None
        size, steps = self.n + self.slack, [choices.choice((0, 1, 1, 2)) for _ in range(ty.rank)]
        strides = [step * np.dtype(ty.dtype).itemsize for step in steps]
        memory = f"sample({ty.dtype!r}, {4 * size + 1})"
        return f"{name} = np.lib.stride_tricks.as_strided({memory}, {(size,) * ty.rank}, {strides})"

    def _indices(self, ty, choices):
        length, top = self.n + self.slack, max(1, min(self.n, choices.choice((3, 100))))
        low = -top if ty.kind == "i" and choices.random() < 0.3 else 0
        text = f"np.random.default_rng({choices.randrange(10)}).integers({low}, {top}, {length}, {ty.dtype!r})"
        return f"{text}; p[{choices.randrange(length)}] = 127" if self.stray_index and length else text
