"""The machine: files, git, processes, locks and the file watch."""
