"""Other tools' plans as ours. A format is two functions, and one line in `convert.FORMATS`."""
