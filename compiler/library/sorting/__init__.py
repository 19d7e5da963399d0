"""Sorting, searching in sorted arrays, and arrays as sets."""
