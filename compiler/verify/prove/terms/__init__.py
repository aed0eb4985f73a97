"""The prover's normal form."""
