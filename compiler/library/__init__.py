"""The functions and classes that kernels can use, written in the kernel language.

CPython never imports this package: the compiler embeds its text and compiles each entry on use.
"""
