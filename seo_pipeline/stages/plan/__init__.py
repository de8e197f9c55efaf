"""The plan stage turns a site's files into the jobs that make the ledger agree with them.

`planner` runs these steps under the site's plan lease, which it takes before it reads anything:

1. `site_identity` checks that the site and its destination are this ledger's.
2. `inputs` takes a snapshot and opens the tables, and `reading` makes desired pages of their rows.
   `incremental` reads only the changed ones where it can.
3. `diff` compares them with what is `known`. On the way, `renames` and `removals` pair rows with
   known pages, `resolver` gives out URLs around their `owners`, `facts` builds each page's input,
   and `lists`, `redirects` and `search_rules` plan what they are named for.
4. `tally` counts the change, and `guard` decides whether a person must confirm it.
5. `writing` stores it.

`adoption` takes over a destination that the ledger does not know.
"""
