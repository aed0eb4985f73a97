"""Declared distributions, and the integrals and sums over whole variables that their marginals are made of."""
