"""The front ends and the daemon."""
