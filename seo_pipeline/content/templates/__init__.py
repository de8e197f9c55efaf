"""A site's Jinja.

`page_templates` renders a page type, in the environment that `sandbox` makes from `filters` and
`limits`. `reads` works on the syntax trees alone, and runs nothing.
"""
