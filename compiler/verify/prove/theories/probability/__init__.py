"""Means and integrals.

moments, draws        a mean over a source of randomness: element by element, or as one normal vector
normal                the moments of a normal variable
gaussian_integrals    integrals with a factor exp(−½ wᵀAw)
by_parts              integration by parts against a density
chains                the density of several steps of a Markov chain
gaussian_chains       its closed form, where the steps are linear and normal
trajectories          integrals over all the steps
"""
