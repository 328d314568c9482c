"""Other tools' plans as ours. A format is one module, and one line in `formats.FORMATS`."""
