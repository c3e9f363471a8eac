"""Correlators measured on networks with explicit weights.

This is the experiment that the diagrams are tested against, so it imports none of their algebra:

    syntax tree ─reader─▶ cumulants ─contraction─▶ recipes ─ensemble─▶ moments ─estimate─▶ mean, error
"""
