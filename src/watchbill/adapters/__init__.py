"""Everything that observes or acts on the world outside."""
