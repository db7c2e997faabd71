"""One inbox for the coding agents you run in tmux."""
