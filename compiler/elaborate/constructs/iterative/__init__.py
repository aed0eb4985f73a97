"""Constructs that become a loop which halts: fixed points, minima and integrals."""
