"""What differs between languages: their names, formats and translations."""
