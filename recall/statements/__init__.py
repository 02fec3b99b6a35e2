"""Finding what a person laid down in their turns, and which of it still holds. No model, and no I/O.

`finder.py` takes one turn through `own_words`, `sentences`, `words` and `scoring`, which read the cues in
`english.py` and `chinese.py`. `standing.py` takes all of a person's statements through `replacement.py`,
which compares their `claims`.
"""
