"""The structure of a LaTeX file, a Markdown file or a notebook: its prose, its formulas and its comments for eqc.

pieces                  what a document is made of, in any format
latex, markdown         each format to those pieces; reader has what they share, and packages the usual macros
typography, displays    a formula without what only changes its look, and divided into its equations
"""

SUFFIXES = (".tex", ".md", ".markdown", ".ipynb")


def is_document(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)
