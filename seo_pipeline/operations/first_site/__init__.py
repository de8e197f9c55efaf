"""A first site for a user's own table: what a person would choose, and the files that say it."""
