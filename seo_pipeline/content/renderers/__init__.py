"""Output formats. A renderer turns checked content and its links into bytes."""
