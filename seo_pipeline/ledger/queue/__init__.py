"""The job queue: how jobs are created, ordered, claimed and counted."""
