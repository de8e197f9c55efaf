"""Facts about pages that are not their content: what search has crawled, shown and sent.

Figures are no input of a page, so new ones requeue nothing. Traffic is kept by URL, so a new
redirect changes only which page a URL is matched to.
"""
