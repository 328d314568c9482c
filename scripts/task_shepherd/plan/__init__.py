"""Plans: find, load, validate, compare and import."""
