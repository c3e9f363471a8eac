"""From the diagrams of one layer to the numbers of a whole network.

`asking` places a question in the network, and `pieces` and `entries` turn it into unknowns. `equations` derives
each unknown from those of the layer below, `program` lays one layer's equations out as arrays, and `run` carries
them up from the inputs. `accuracy` does that in floats, and `exact` in fractions and in closed form.
"""
