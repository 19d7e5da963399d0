"""What code written for Numba needs: its dialect, stencils and the state of a `jitclass`."""
