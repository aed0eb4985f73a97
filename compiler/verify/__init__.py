"""A claim in, its verdict out."""
