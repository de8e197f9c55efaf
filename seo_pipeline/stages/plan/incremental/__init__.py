"""Plans a few changed rows without reading the rest.

Each plan leaves a `row_index`: a digest of each row as its source spells it, the pages that the row
went into, and each page's parent and refs. The next plan types only an `excerpt`: the rows that
have come or gone, any that are bad, wait for a missing page or make a pinned one, and those that
their pages need. `shortcut` runs the ordinary diff on that.

Every row is read instead if pages depend on more than their rows, parent and refs (see
`shortcut._is_local`), if the settings or templates have changed, or wherever `Unsure` is raised.
Every page's path is still loaded if a page needs a new URL or the destination names a `host`.
"""
