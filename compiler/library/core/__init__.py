"""What the language itself needs: iteration, tuples, numeric builtins, array assignment and the loops of ufuncs."""
