"""The machine: the journal, git, processes, locks and the file watch."""
