"""One module for each command. It parses the arguments, calls one function and prints."""
