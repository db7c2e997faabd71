"""The command line, generated from the operations."""
