"""A trial writes a few pages' sections with several prompts, and publishes nothing.

`variants` plans the site with each prompt, `buyer` gets the replies, and `drafts` checks them.
"""
