"""The matrix primitives on the CPU, by LAPACK."""
