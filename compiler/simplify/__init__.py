"""Algebraic simplification: fewer tensors, and cheaper equations."""
