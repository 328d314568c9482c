"""One module for each `Step.brief`, with `sections(context)`."""
