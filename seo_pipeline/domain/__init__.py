"""The types that every layer shares: rows, pages, jobs, findings, failures and the clock."""
