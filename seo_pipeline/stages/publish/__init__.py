"""The publish stage puts validated revisions at the destination.

`publisher` hands each `batch` to `compute` for rendering. All stages change the destination
through a `site_writer`, which `session` opens.
"""
