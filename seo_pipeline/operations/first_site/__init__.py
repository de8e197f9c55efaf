"""`init`: a first site for a user's own table. Start at `scaffold`, then `outline`.

`reading` makes columns of the file, `outline` makes every choice from them, and `settings`,
`templates` and `notes` write those choices out.
"""
