"""The `math` and `cmath` modules. Results are Python scalars, whatever the arguments are."""
