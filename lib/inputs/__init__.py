"""From a user's file, table and formula to checked arrays."""
