"""What happened: events, past jobs and publications, and how long they are kept."""
