"""Syntax trees to a Program, in three steps.

`collect` builds the table of names, deciding label or index. `reading` and `operands` give each formula its
structure, deciding call or product and how far an operator reaches. `lower` works out shapes and writes index
equations. `spec` drives them.
"""
