"""A workbook's sheet as a table. The package `sheets` reads the file, in another process."""
