"""The prover's normal form: polynomials over atoms, the kinds of atom, and the translation of a Program into them."""
