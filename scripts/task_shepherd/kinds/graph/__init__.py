"""Work beside other work, and splitting a goal into a graph."""
