"""A page's `lists` are made from the plan, so publishing their members changes none of them.

`withheld` says which pages may be listed, and `members` has `selection` pick each list's own, with
`nearest` for distances. `plan.facts` puts into the listing page's input only what its templates
read of them, so the input's hash says exactly which pages a changed row touches. Templates write
plain links, and the renderer drops each one until its page is confirmed.
"""
