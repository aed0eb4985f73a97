"""What is made of a spec or a session for a reader or another program: LaTeX, curves, text, a PyTorch module."""
