"""Facts about pages that are not their content: what search has crawled, shown and sent."""
