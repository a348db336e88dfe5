"""What a fit needs when the plain iteration is not enough."""
