"""The operations on values that constructs share: indexing, linear algebra, sets and local definitions."""
