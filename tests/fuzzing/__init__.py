"""Gives kernbox damaged input, and checks that it answers with a result or a clear error.

`python tests/fuzzing 0 1000` runs a thousand seeds of every target. The tests run a few.
"""
