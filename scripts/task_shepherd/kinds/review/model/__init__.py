"""The state machines of these kinds. They touch no file, process or clock."""
