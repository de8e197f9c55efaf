"""Workbooks' bytes as sheets of values, read in a process of their own.

The workbook library makes room for whatever a file asks, and ends its process if it cannot. That
process starts for each reading, so this package imports nothing else of ours.
"""
