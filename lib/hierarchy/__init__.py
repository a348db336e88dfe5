"""Hierarchical models: each group has a mean value mu of its own, drawn from a distribution that is estimated."""
