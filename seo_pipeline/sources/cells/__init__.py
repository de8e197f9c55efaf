"""A cell's text as a typed value, whichever kind of source it came from."""
