"""Distributions that SciPy lacks. They behave like its frozen ones and broadcast over their parameters."""
