"""Arithmetic that knows nothing of models: special functions, distributions, X'WX and damped Newton steps."""
