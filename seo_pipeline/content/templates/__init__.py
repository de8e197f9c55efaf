"""A site's Jinja: the sandbox that it runs in, its filters, and what it reads."""
