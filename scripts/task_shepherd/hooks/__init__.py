"""Claude Code's hooks. `filter.sh` runs first, and spares unrelated calls the start of Python."""
