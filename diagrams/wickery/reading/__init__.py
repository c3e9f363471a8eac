"""Syntax trees to terms: what each name means in a problem."""
