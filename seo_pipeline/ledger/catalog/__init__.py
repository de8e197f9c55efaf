"""What the site should say: its plans, pages, revisions, sections and reviews."""
