"""One module for each command, with a click `command`. `pr_status.py` is `pr-status`."""
