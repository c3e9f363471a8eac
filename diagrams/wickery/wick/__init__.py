"""Gaussian averages: contractions, actions and unrolled networks."""
