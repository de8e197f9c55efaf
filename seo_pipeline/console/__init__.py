"""The review console and `/metrics`. It shows and asks; the rules are in `operations`."""
