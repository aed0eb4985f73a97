"""The chosen formulas in; lines of terminal text or LaTeX, in matrix notation and the user's names, out.

lines                           names the lines, cuts them into pieces, and orders them
matrix_notation, scalar_layout  lift each to a tree (layout_tree), with the names and subscripts of the spec
printers                        print the tree
"""
