"""This machine: tmux and processes."""
