"""Numbers for a given network: evaluation, criticality and sampling."""
