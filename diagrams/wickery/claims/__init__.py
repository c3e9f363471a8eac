"""Comparing a claim with an expansion."""
