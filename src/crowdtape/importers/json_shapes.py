"""Where a JSON value keeps its rows."""

from typing import Any

WRAPPERS = (
    *("data", "articles", "posts", "tweets", "statuses", "results", "result", "items", "rows"),
    *("records", "children", "messages", "comments", "hits", "ohlc", "candles"),
)
ROW_KEYS = frozenset(
    {"text", "title", "body", "content", "close", "created_at", "created_utc", "date", "time"}
)


def is_wrapped(first_values: list[Any]) -> bool:
    """Whether a file that starts with these has pages of rows, rather than rows."""
    objects = [value for value in first_values if isinstance(value, dict)]
    pages = [value for value in objects if rows_in(value) is not None]
    return bool(pages) and (len(objects) == 1 or not any(ROW_KEYS & page.keys() for page in pages))


def rows_in(value: Any) -> list[Any] | None:
    """The rows of a page from an API, or of a table that pandas wrote. None if it has none."""
    if not isinstance(value, dict):
        return None
    if _is_table(value.get("data")) and isinstance(names := value.get("columns"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in value["data"]]
    for inner in (inner for key, inner in value.items() if key.lower() in WRAPPERS):
        if _is_table(inner):
            return [_unwrapped(row) for row in inner]
        if isinstance(inner, dict) and (rows := rows_in(inner)):
            return rows
    tables = [inner for inner in value.values() if inner and _is_table(inner)]
    if len(tables) == 1 and not ROW_KEYS & value.keys():
        return list(tables[0])
    return _from_columns(value)


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict | list) for row in value)


def _unwrapped(row: Any) -> Any:
    """Reddit's listings put each row inside another object."""
    return row["data"] if isinstance(row, dict) and row.keys() == {"kind", "data"} else row


def _from_columns(value: dict[str, Any]) -> list[Any] | None:
    """The rows of `{column: [cell]}`, `{column: {index: cell}}` or `{index: {column: cell}}`."""
    parts = list(value.values())
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if not parts or not all(isinstance(p, dict) and p.keys() == parts[0].keys() for p in parts):
        return None
    if all(key[:1].isdigit() for key in parts[0]):
        return [{"index": key} | {name: value[name][key] for name in value} for key in parts[0]]
    return [{"index": key} | row for key, row in value.items()] if len(parts) > 1 else None
