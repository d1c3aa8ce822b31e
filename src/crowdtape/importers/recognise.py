"""Working out what a file holds from its first rows."""

import re
from collections.abc import Mapping

import polars as pl

from crowdtape.errors import InputError, choose
from crowdtape.importers.layouts import LAYOUTS, ORDINARY, Fields, Kind, Layout, plain
from crowdtape.importers.reading import TIME_FIELDS, Place, Reading
from crowdtape.importers.values import is_blank
from crowdtape.records import PRICES

NEEDS: dict[Kind, tuple[str, ...]] = {  # Beside a time, one of these.
    "posts": ("text", "title"),
    "articles": ("title", "url"),
    "candles": ("close",),
    "series": ("value",),
}
OTHER_WORDS = {"opened_at": "published_at", "timestamp": "published_at", "url": "link"}
UNNAMED = r"column1|unnamed0|index(level0)?"
LIKE_A_DATE = r"^\s*(\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d)"
LIKE_A_TIME = rf"{LIKE_A_DATE}|^\s*1\d{{9}}(\d{{3}}){{0,3}}(\.\d+)?$"
NO_VALUE = rf"{UNNAMED}|id|sno|row(id|number)?|year|month|week|weekday|"
LIKE_A_NUMBER = r"^\W*\d[\d\s.,'’eE+-]*[KkMB%$€£)]?\s*$"


def recognise(
    sample: pl.DataFrame, *, kind: Kind | None, columns: Mapping[str, str], has_coin: bool
) -> Reading:
    """Match `sample` to a layout. `columns` maps fields to the columns that the user named."""
    chosen = _chosen(columns, sample.columns)
    fitting = (each for each in LAYOUTS if kind in (None, each.kind) and _fits(each, sample))
    layout = next(fitting, None) or Layout(
        "ordinary column names", kind or _guess_kind(sample, chosen, has_coin), ""
    )
    fields = ORDINARY[layout.kind] | layout.fields
    chosen = {
        name if name in fields else OTHER_WORDS.get(name, name): at for name, at in chosen.items()
    }
    for name in chosen:
        choose(fields, name, what=f"field of {layout.kind}")
    places = _places(fields, sample.columns, chosen)
    if not any(places[name] for name in TIME_FIELDS):
        places["published_at"] = _only_times(sample)
    if layout.kind == "series" and not places["value"]:
        places["value"] = _first_numbers(sample, taken=places)
    _check(Reading(layout, places), sample)
    # In a JSON file of both comments and submissions, some keys may first come far down.
    for name in {"text", "title", "link"} & (layout.fields.keys() - chosen):
        places[name] += [(key, "") for key in layout.fields[name].split() if "." not in key]
        places[name] = list(dict.fromkeys(places[name]))
    return Reading(layout, places)


def _check(reading: Reading, sample: pl.DataFrame) -> None:
    kind, fields = reading.layout.kind, reading.fields(sample)
    for needed in (TIME_FIELDS, NEEDS[kind]):
        also = ("link", "repost_of") if needed[0] == "text" and reading.layout.lists_links else ()
        if not any(fields[name].count() for name in (*needed, *also)):
            raise InputError(
                f"read as {kind}, none of its columns ({', '.join(sample.columns[:30])}) "
                f"gives {needed[0]}. Name one with --column {needed[0]}=NAME, or set --kind."
            )


def _chosen(columns: Mapping[str, str], names: list[str]) -> dict[str, Place]:
    chosen = {}
    for name, wanted in columns.items():
        if not (place := _find(wanted, names)):
            raise InputError(f"it has no column {wanted!r}. Choose from: {', '.join(names)}.")
        chosen[name.strip().lower()] = place
    return chosen


def _places(fields: Fields, names: list[str], chosen: dict[str, Place]) -> dict[str, list[Place]]:
    taken = {column for column, path in chosen.values() if not path}
    free = [name for name in names if name not in taken]
    places = {
        name: list(dict.fromkeys(filter(None, (_find(each, free) for each in wanted.split()))))
        for name, wanted in fields.items()
    }
    if chosen.keys() & {"published_at", "date"}:
        places |= {name: [] for name in TIME_FIELDS}
    if "time" in chosen:  # It may be a time of day, which needs the date.
        places["published_at"] = []
    return places | {name: [place] for name, place in chosen.items()}


def _guess_kind(sample: pl.DataFrame, chosen: dict[str, Place], has_coin: bool) -> Kind:
    def has(kind: Kind, *fields: str) -> bool:
        places = _places(ORDINARY[kind], sample.columns, chosen)
        return any(places[field] for field in fields)

    if "value" in chosen:
        return "series"
    if has("posts", "title"):
        voted_on = has("posts", "likes", "replies") and has("posts", "author")
        return "posts" if voted_on else "articles"
    if has("articles", "title"):
        return "articles"
    if has("candles", "close") and has("candles", "open"):
        return "candles"
    if has("posts", "text"):
        return "posts"
    if has("candles", "close") and (has_coin or has("candles", "coin", "volume")):
        return "candles"
    if has("posts", "author") and has("posts", "likes", "reposts", "id"):
        return "posts"  # So that the user is asked for the text, and likes do not become a series.
    figures = has("series", "value") or _first_numbers(sample, taken={})
    return "articles" if has("articles", "url") and not figures else "series"


def _only_times(sample: pl.DataFrame) -> list[Place]:
    """The one column that holds times and is an index, or has a time in its name."""
    named = (name for name in sample.columns if re.search(rf"^({UNNAMED})$|date|time", plain(name)))
    found = [name for name in named if _mostly(sample[name], LIKE_A_TIME)]
    headerless = "column_3" in sample.columns and "column_2" in sample.columns
    return [(found[0], "")] if len(found) == 1 and not headerless else []


def _first_numbers(sample: pl.DataFrame, *, taken: Mapping[str, list[Place]]) -> list[Place]:
    """The first column that holds mostly numbers, and is neither a time nor a count of rows."""
    usual = _places(ORDINARY["series"], sample.columns, {})
    used = {name for places in (*taken.values(), *usual.values()) for name, _ in places}
    for column in sample.get_columns():
        if column.name in used or re.fullmatch(NO_VALUE, plain(column.name)):
            continue
        times = LIKE_A_TIME if re.search("date|time|at$", plain(column.name)) else LIKE_A_DATE
        if _mostly(column, LIKE_A_NUMBER) and not _mostly(column, times):
            return [(column.name, "")]
    return []


def _mostly(cells: pl.Series, pattern: str) -> bool:
    filled = cells.filter(~pl.select(is_blank(pl.lit(cells))).to_series())
    return filled.str.contains(pattern).sum() * 2 > len(filled)


def _fits(layout: Layout, sample: pl.DataFrame) -> bool:
    for word in layout.signature.split():
        place = _find(word.lstrip("!"), sample.columns)
        if bool(place and not place[1]) == word.startswith("!"):
            return False
    return not layout.signature.startswith("column_") or _are_candles(layout, sample)


def _are_candles(layout: Layout, sample: pl.DataFrame) -> bool:
    """Where columns have no names, only highs and lows in their places confirm a layout."""
    if not {layout.fields[name] for name in PRICES} <= set(sample.columns):
        return False
    digits = (
        pl.col(layout.fields[name]).str.strip_chars().str.replace(",", ".") for name in PRICES
    )
    open_, high, low, close = (text.cast(pl.Float64, strict=False) for text in digits)
    sound = open_.is_between(low, high) & close.is_between(low, high)
    return bool(sample.select(sound.fill_null(False).mean() >= 0.8).item())


def _find(wanted: str, names: list[str]) -> Place | None:
    if wanted in names:
        return wanted, ""
    outer = re.split(r"[.\[]", wanted)[0]
    for column, path in ((wanted, ""), (outer, wanted.removeprefix(outer))):
        start, open_ended = plain(column), column.endswith("*")
        for name in names:
            if start and (plain(name).startswith(start) if open_ended else plain(name) == start):
                return name, path
    return None
