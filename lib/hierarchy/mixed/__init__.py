"""Mixed models: the parameters of the formulas in theory/mixed.py, their estimates, and their uncertainty."""
