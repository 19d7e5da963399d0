"""Kernels of any size, in the shapes that generated code has. Each takes floats `a` and integers `b`."""

from .source import doing

LOOP = "for i in range(len(a)):"

# A line with `{j}` is repeated for each j below the size; `{k}` is the next j around the ring.
SHAPES = {
    "ring": ["v{j} = 1.0", LOOP, " v{j} += a[i] * v{k}", "return v0"],
    "integer_ring": ["v{j} = 1", LOOP, " v{j} = (v{j} + int(b[i]) * v{k}) % 1009", "return v0"],
    "shift_register": ["v{j} = 0.0", LOOP, " v{j} = v{k}", " v{last} = a[i]", "return v0"],
    "widening_ring": ["v{j} = 0", LOOP, " v{j} = v{k}", " v{last} = a[i]", "return float(v0)"],
    "sums": ["v{j} = 0.0", LOOP, " v{j} += a[i] * {j}", "t = 0.0", "t += v{j}", "return t"],
    "parallel_sums": [
        "v{j} = 0",
        "for i in kb.prange(len(a)):",
        " v{j} += int(b[i]) + {j}",
        "t = 0",
        "t += v{j}",
        "return t",
    ],
    "while_ring": ["v{j} = 1.0", "while v0 < 9:", " v{j} += a[0] * v{k}", "return v0"],
    "guarded_ring": ["v{j} = 1.0", LOOP, " if a[i] > v{k}: v{j} += a[i - 1]", "return v0"],
    "one_chain": ["t = 0.0", LOOP, " t = t * a[i] + {j}", "return t"],
    "straight": ["t = a[0]", "t = t * a[{j} % len(a)] + {j}", "return t"],
    "integer_chain": ["t = int(b[0])", "t = t * int(b[1]) + {j}", "return t"],
    "stores": ["c = np.zeros(len(a) + {last})", LOOP, " c[i + {j}] += a[i]", "return c"],
    "gathers": ["t = 0.0", LOOP, " t += a[(b[i] + {j}) % 3]", "return t"],
    "branches": ["t = 0.0", "if a[{j} % 3] > t: t += a[1]", "return t"],
    "exits": ["t = 0.0", LOOP, " t += 1\n if a[i] == t + {j}: break", "return t"],
    "returns": ["if a[0] == {j} + 2: return a[1] * {j}", "return 0.0"],
    "loops": ["t = 0.0", "for i in range(len(a)): t += a[i] * {j}", "return t"],
    "live_across_loops": [
        "v{j} = a[0] + {j}",
        "for i in range(len(a)): v{j} += a[i]",
        "t = 0.0",
        "t += v{j}",
        "return t",
    ],
    "arrays": ["c = a", "c = c * 0.5 + {j}", "return c"],
    "live_arrays": ["c{j} = a + {j}", "t = 0.0", "t += c{j}[0]", "return t"],
    "array_ring": ["c{j} = a + {j}", LOOP, " c{j} = c{k}", "return c0"],
    "calls": ["t = a[0]", "t = math.sin(t) + abs(t) ** 0.5 + {j}", "return t"],
    "reductions": ["t = 0.0", "t += (a * {j}).sum()", "return t"],
    "handlers": ["t = 0.0", "try: t += 1 / float(a[0] - {j})\nexcept ZeroDivisionError: t += 1", "return t"],
    "appends": ["items = [0.0]", "items.append(a[0] + {j})", "return items"],
}


def kernel_of_shape(shape, size):
    lines = [
        line.format(j=j, k=(j + 1) % size, last=size - 1)
        for line in SHAPES[shape]
        for j in range(size if "{j}" in line else 1)
    ]
    return doing("\n".join(lines))
