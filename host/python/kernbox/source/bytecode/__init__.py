"""CPython 3.11 to 3.14 bytecode as one graph of instructions, and the proof that two graphs behave alike.

Only `decode` and `lower` know one version of CPython from another.
"""
