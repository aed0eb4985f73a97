"""Exact and ball arithmetic, with derivatives, expectations and integrals."""
