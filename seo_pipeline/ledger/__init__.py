"""All SQL: the durable record of pages, jobs, revisions, publications and deploys."""
