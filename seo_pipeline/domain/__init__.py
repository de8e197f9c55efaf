"""The words every layer shares: rows, pages, findings, statuses, failures. No I/O."""
