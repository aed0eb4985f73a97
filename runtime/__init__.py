"""Loads generated code and runs it. The compiler is imported on demand, so a warm start needs no SymPy or Lark.

Each layer imports only those before it: compilation, backends, session, data, feeding, evaluation, train, model.
"""
