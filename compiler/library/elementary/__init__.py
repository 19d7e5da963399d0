"""The elementary functions, on NumPy float32 and float64 scalars. They give IEEE results and never raise.

One definition serves scalar and vector code, so a main path is short and has no branches. Whatever it cannot do
sits behind one `rarely` test. Error-free steps depend on the order of operations, which must not be changed.
"""
