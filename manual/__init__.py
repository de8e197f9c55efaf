"""Tools that write parts of the manual in docs/. They are not installed."""
