"""Git as named functions, by topic. Only this package runs it."""
