"""What a site's templates read, found from their syntax trees without running them.

It decides what a page's input holds, and so which changes make the page again. It also finds
misspelt names before any page is made.
"""
