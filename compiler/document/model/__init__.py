"""A page and its comments in; the one spec of the model that they describe out. Begin at extraction.py.

A step that is verified may be read in several ways. A model may not: its formulas are kept as they are written, and
the language's own rules say what they mean. Whatever neither the shapes nor the page's words settle is asked for.

entries, words   the statements that a page offers, and what its sentences say of them
names            the name that each symbol in those means, and its rank
selection        the statements that the comments need
first_values     where the page's parameters start
notation         a softmax, a bias and a concatenation of matrices, spelled out
batches          matrices that have a row for each example
"""
