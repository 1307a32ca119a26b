"""`best`: equations, state-space models and their ensembles in one contest."""
