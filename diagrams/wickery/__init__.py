"""Feynman diagrams of wide neural networks."""
