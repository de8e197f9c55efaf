"""The database itself: its tables, connections and transactions."""
