"""Loads generated code and runs it. Only build.py imports the compiler, so a warm start needs neither SymPy nor Lark."""
