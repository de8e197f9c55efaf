"""What every layer shares: rows, pages, jobs, failures, the clock, and small helpers."""
