"""Computes naive formulas stably: without overflow, underflow or cancellation."""
