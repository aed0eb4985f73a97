"""Weights that any program wrote, with the sizes, the labels and the tokenizer that lie beside them."""
