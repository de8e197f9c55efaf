"""What pages are found and filtered by, and the queries that find them."""
