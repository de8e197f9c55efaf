"""The deploy stage completes a site and releases it as one batch.

`deployer` runs it. `completion` and `relink` bring the files up to date, `outside_calls` calls
hooks, and `announcements` tells others once the deploy is live.
"""
