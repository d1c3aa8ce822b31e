"""How large a file's parts may be. Each limit is far above what real exports hold."""

LONGEST_LINE = 16 << 20
"""Characters in a CSV row, a line of JSON Lines, an item of a JSON list, or a feed."""
DEEPEST = 500
"""Levels of nesting in JSON."""
WIDEST = 2_000
"""Columns."""
FREE_GROWTH, MOST_GROWTH = 64 << 20, 200
"""A compressed file may unpack to this many bytes, plus this many times what was read of it."""
LONGEST_DAMAGE = 10_000
"""Rows in succession that cannot be split into columns."""

TOO_LONG = (
    f"a row is longer than {LONGEST_LINE:,} characters, which is the limit. Shorten or remove it."
)
TOO_DEEP = f"it is nested more than {DEEPEST} levels deep, which is the limit"
TOO_WIDE = f"it has more than {WIDEST:,} columns, which is the limit. Keep those that you need."
