"""Stands in for the extension in Pyodide, where the engine for wasm32 compiles and JavaScript's own Wasm runs.

Only the wheel for Pyodide uses this. Its `kernbox._native` is `native`, with the extension's constants.
"""

__all__: list[str] = []
