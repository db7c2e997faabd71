"""The one background process: runs the jobs, serves commands and tells views what changed."""
