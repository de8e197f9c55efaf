"""The stages that take a page from its row to a live site. They know nothing of Dagster.

`plan` queues jobs, which `draft`, `validate` and `publish` work through in the shared `loop`.
`sitemap` and `deploy` complete and release the site, and `audit` checks it afterwards.

`draft`, `validate` and `publish` each load, compute and commit. Their `compute` modules take and
return values that can be pickled, and may not import the ledger, so `preview` and `trial` use them.
"""
