"""What a store's files hold, whether or not a table still uses them."""

import polars as pl


def files_holding(root, words):
    return [path for path in root.rglob("*") if path.is_file() and words.encode() in _read(path)]


def _read(path):
    content = path.read_bytes()
    if path.suffix != ".parquet":
        return content
    return content + repr(pl.read_parquet(path, hive_partitioning=False).rows()).encode()
