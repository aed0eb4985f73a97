"""Writes a spec as source for PyTorch or JAX.

Program ─passes─▶ Program ─lower─▶ graph of array operations ─printers─▶ source

Only the printers know of a framework.
"""
