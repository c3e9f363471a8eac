"""From the diagrams of one layer to the numbers of a whole network.

`question` turns a correlator into unknowns, `equations` derives each unknown from those of the layer below,
`program` lays one layer's equations out as arrays, and `run` carries them up from the inputs.
"""
