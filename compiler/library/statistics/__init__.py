"""Statistics, histograms, and calculus on sampled data."""
