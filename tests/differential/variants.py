"""The costly ways of running a program, which a long run gives only to a share of its seeds."""

import dataclasses
import zlib


@dataclasses.dataclass(frozen=True)
class Variants:
    sandboxed: bool = True
    # Whether a kernel without the optional passes judges the runs for which CPython's answer is not promised.
    unoptimised: bool = True
    # Whether the IR is checked after each pass.
    verified: bool = True
    # Whether it is compiled for the layouts of all its inputs, or only for the commonest.
    every_layout: bool = True

    @classmethod
    def of_seed(cls, family, seed):
        def one_in(count, name):
            return zlib.adler32(f"{family} {name}".encode()) % count == seed % count

        return cls(**{name: one_in(count, name) for name, count in SHARES.items()})


# No two have a common factor, so every combination comes up.
SHARES = {"sandboxed": 11, "unoptimised": 4, "verified": 5, "every_layout": 13}
EVERY_VARIANT = Variants()
