"""Draft: from a job's input, and the sections that models write for it, to a revision."""
