"""What a plan would do and cost, and confirming one that is held."""
