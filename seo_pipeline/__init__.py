"""Turn a table into thousands of web pages and keep them true."""
