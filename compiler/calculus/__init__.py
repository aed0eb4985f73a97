"""Passes that replace requests (derivatives, evaluation bars, optimisers, steps) by ordinary equations."""
