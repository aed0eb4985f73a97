"""Means and integrals.

moments, draws        a mean over a source of randomness: element by element, or as one normal vector
normal                the moments of a normal variable
gaussian_integrals    integrals with a factor exp(−½ wᵀAw)
by_parts              integration by parts against a density
chains, trajectories  Markov chains: the density of several steps, and integrals over all of them
"""
