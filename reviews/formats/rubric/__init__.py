"""Reads and writes rubric.md.

`outline` turns the file into nested blocks, and `reader` decides what each block becomes. For that
it asks `cues` what a heading means, keeps the answer in a `scope`, and leaves the details to
`layout`, `sentences`, `settings`, `tables` and `scores`. `account` collects the outcome as a
`Reading` (`parts`), which says what every part of the file became.
"""

RUBRIC_FILE = "evaluator/rubric.md"
