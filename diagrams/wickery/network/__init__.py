"""The 1/n expansion of network averages, from one rule for a layer."""
