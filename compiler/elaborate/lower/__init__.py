"""Terms to index equations."""
