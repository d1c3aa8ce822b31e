"""Fits a table to a terminal. Prose wraps and headings break; a figure is never split."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

FIGURE = re.compile(r"\s*[-+]?([\d,.]+(e[-+]\d+)?%?|–|nan|inf)")
GAP = 3
PROSE = 28
"""Longer cells may wrap, down to this width."""


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[str]

    @property
    def numeric(self) -> bool:
        return all(FIGURE.fullmatch(cell) for cell in self.cells)

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.name, *self.cells]))

    @property
    def least(self) -> int:
        words = self.name.replace("_", " ").split()
        return min(PROSE, max(map(cell_len, ["", *words, *self.cells])))


def fitted(columns: Sequence[Column], width: int) -> Iterator[Table]:
    """One table if it can be; else several, which each start with the first column."""
    if sum(column.width + GAP for column in columns) - GAP <= width:
        yield _table(columns, tight=False)
        return
    part = list(columns[:2])
    for column in columns[2:]:
        if sum(each.least + GAP for each in part) + column.least > width:
            yield _table(part, tight=True)
            part = part[:1]
        part.append(column)
    yield _table(part, tight=True)


def _table(columns: Sequence[Column], *, tight: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        rigid = tight and column.least < PROSE
        table.add_column(
            Text(column.name.replace("_", " ") if rigid else column.name),
            justify="right" if column.numeric else "left",
            overflow="fold",
            width=column.least if rigid else None,
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(Text, row))
    return table
