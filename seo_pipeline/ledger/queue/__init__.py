"""Jobs: creating, ordering, claiming and counting them."""
