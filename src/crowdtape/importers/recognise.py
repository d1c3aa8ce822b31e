"""Working out what a file holds from its first rows."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from crowdtape.errors import InputError, choose
from crowdtape.importers.layouts import LAYOUTS, ORDINARY, Fields, Kind, Layout
from crowdtape.importers.values import is_blank

TIME_FIELDS = ("published_at", "date", "time")
NEEDS: dict[Kind, tuple[str, ...]] = {  # Beside a time, one of these.
    "posts": ("text", "title"),
    "articles": ("title", "url"),
    "candles": ("close",),
    "series": ("value",),
}
OTHER_WORDS = {"opened_at": "published_at", "timestamp": "published_at"}

Place = tuple[str, str]
"""A column, and a JSON path into it or else nothing."""


@dataclass(frozen=True)
class Reading:
    """How one file is to be read."""

    layout: Layout
    places: Mapping[str, list[Place]]

    @property
    def columns(self) -> list[str]:
        return list({column: 0 for places in self.places.values() for column, _ in places})

    def fields(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A text column for each field of the kind, null where the file has nothing for it."""
        nothing = pl.repeat(None, rows.height, dtype=pl.String)
        return rows.select(
            pl.coalesce(
                [_value(place) for place in places if place[0] in rows.columns] or nothing
            ).alias(name)
            for name, places in self.places.items()
        )


def recognise(
    sample: pl.DataFrame, *, kind: Kind | None, columns: Mapping[str, str], has_coin: bool
) -> Reading:
    """Match `sample` to a layout. `columns` maps fields to the columns that the user named."""
    chosen = _chosen(columns, sample.columns)
    fitting = (each for each in LAYOUTS if _fits(each.signature, sample.columns))
    layout = next((each for each in fitting if kind in (None, each.kind)), None)
    if layout is None:
        kind = kind or _guess_kind(sample.columns, chosen, has_coin=has_coin)
        layout = Layout("ordinary column names", kind, "")
    for name in chosen:
        choose(ORDINARY[layout.kind], name, what=f"field of {layout.kind}")
    places = _places(ORDINARY[layout.kind] | layout.fields, sample.columns, chosen)
    if layout.kind == "series" and not places["value"]:
        places["value"] = _first_numbers(sample, taken=places)
    for needed in (TIME_FIELDS, NEEDS[layout.kind]):
        if not any(places[name] for name in needed):
            raise InputError(
                f"read as {layout.kind}, none of its columns ({', '.join(sample.columns[:30])}) "
                f"gives {needed[0]}. Name one with --column {needed[0]}=NAME, or set --kind."
            )
    for name in layout.fields.keys() - chosen:  # In JSON, these keys may first come far down.
        places[name] = [
            _find(wanted, sample.columns) or _split(wanted)
            for wanted in layout.fields[name].split()
        ]
    return Reading(layout, places)


def _chosen(columns: Mapping[str, str], names: list[str]) -> dict[str, Place]:
    chosen = {}
    for name, wanted in columns.items():
        if not (place := _find(wanted, names)):
            raise InputError(f"it has no column {wanted!r}. Choose from: {', '.join(names)}.")
        chosen[OTHER_WORDS.get(name, name)] = place
    return chosen


def _places(fields: Fields, names: list[str], chosen: dict[str, Place]) -> dict[str, list[Place]]:
    taken = {column for column, path in chosen.values() if not path}
    free = [name for name in names if name not in taken]
    places = {
        name: list(dict.fromkeys(filter(None, (_find(each, free) for each in wanted.split()))))
        for name, wanted in fields.items()
    }
    if chosen.keys() & TIME_FIELDS:
        places |= {name: [] for name in TIME_FIELDS}
    return places | {name: [place] for name, place in chosen.items()}


def _guess_kind(names: list[str], chosen: dict[str, Place], *, has_coin: bool) -> Kind:
    def has(kind: Kind, *fields: str) -> bool:
        places = _places(ORDINARY[kind], names, chosen)
        return any(places[field] for field in fields)

    if has("posts", "title"):
        voted_on = has("posts", "likes", "replies") and has("posts", "author")
        return "posts" if voted_on else "articles"
    if has("articles", "title"):
        return "articles"
    if has("posts", "text"):
        return "posts"
    if has("candles", "close") and (has_coin or has("candles", "open", "coin", "volume")):
        return "candles"
    return "series"


def _first_numbers(sample: pl.DataFrame, *, taken: Mapping[str, list[Place]]) -> list[Place]:
    """The first column that holds mostly numbers, and is neither a time nor a count of rows."""
    times = {column for places in taken.values() for column, _ in places}
    for column in sample.get_columns():
        values = column.filter(~pl.select(is_blank(pl.lit(column))).to_series())
        numeric = values.str.contains(r"^\W*\d[\d\s.,'’eE+-]*[KMB%$€£]?\s*$").sum() * 2 > len(
            values
        )
        index = re.fullmatch(r"column1|unnamed0|id|index|sno", _plain(column.name))
        if numeric and not index and column.name not in times:
            return [(column.name, "")]
    return []


def _fits(signature: str, names: Iterable[str]) -> bool:
    plain = set(map(_plain, names))
    return all((_plain(word) in plain) != word.startswith("!") for word in signature.split())


def _find(wanted: str, names: list[str]) -> Place | None:
    if wanted in names:
        return wanted, ""
    for column, path in ((wanted, ""), _split(wanted)):
        pattern = re.escape(_plain(column)) + (".*" if column.endswith("*") else "")
        for name in names:
            if re.fullmatch(pattern, _plain(name)):
                return name, path
    return None


def _split(wanted: str) -> Place:
    column = re.split(r"[.\[]", wanted)[0]
    return column, wanted.removeprefix(column)


def _plain(name: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", name.lower())


def _value(place: Place) -> pl.Expr:
    name, path = place
    cell = pl.selectors.by_name(name).as_expr()
    if path:
        nested = cell.str.starts_with("{") | cell.str.starts_with("[")
        cell = pl.when(nested).then(cell).str.json_path_match(f"${path}")
    return pl.when(cell != "").then(cell)
