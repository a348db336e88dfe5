"""What the chapters derive, in their symbols."""
