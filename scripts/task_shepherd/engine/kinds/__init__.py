"""One module for each kind of segment, whose `KIND` is a subclass of `base.Kind`."""
