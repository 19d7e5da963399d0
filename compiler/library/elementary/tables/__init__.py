"""Constants, polynomials and tables, one generated file for each topic."""
