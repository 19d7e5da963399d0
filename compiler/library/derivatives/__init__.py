"""`grad` and its relatives, and what the rest of the library gives its rules with."""
