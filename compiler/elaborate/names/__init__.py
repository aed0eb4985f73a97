"""Statements to a symbol table."""
