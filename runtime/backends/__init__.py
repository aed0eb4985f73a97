"""Executors of compiled code."""
