"""Plans that are stacked on others: `worktree.after`. The rules are in `engine/stack.py`."""
