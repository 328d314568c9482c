"""The bundled selftest plan, played by a script."""
