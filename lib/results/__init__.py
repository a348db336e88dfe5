"""What a fit can tell."""
