"""The ordinary plans behind `do`, `new`, `review` and `follow`."""
