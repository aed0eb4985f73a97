"""Answers the requests that need no calculus, by copying equations: sizes, evaluation bars, optimisers and steps."""
