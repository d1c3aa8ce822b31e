"""A study's answer, able to show itself in a notebook."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import polars as pl

from crowdtape.errors import InputError
from crowdtape.views.simulated import WARNING

if TYPE_CHECKING:
    import plotly.graph_objects as go

T = TypeVar("T")
ROWS_SHOWN = 20


class Result(Generic[T]):
    """`table` is what the command writes with `--out`. The fields of `found` are attributes too."""

    def __init__(
        self,
        found: T,
        table: pl.DataFrame,
        *,
        simulated: bool,
        shown: pl.DataFrame | None = None,
        chart: "Callable[[T], go.Figure] | None" = None,
    ) -> None:
        self.found, self.table, self.simulated = found, table, simulated
        self._shown, self._chart = (table if shown is None else shown).head(ROWS_SHOWN), chart

    def plot(self) -> "go.Figure":
        """The chart, as a Plotly figure."""
        if not self._chart:
            raise InputError("This result has no chart of its own. Plot its `table`.")
        return self._chart(self.found)

    def __getattr__(self, name: str) -> Any:
        if name == "found" or name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.found, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self.found)})

    def __repr__(self) -> str:
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=4):
            return "\n".join([str(self._shown), *self._remarks()])

    def _repr_html_(self) -> str:
        from crowdtape.views.html import environment

        template = environment().get_template("notebook.html")
        return template.render(table=self._shown, remarks=self._remarks())

    def _remarks(self) -> list[str]:
        notes = getattr(getattr(self.found, "basis", self.found), "notes", ())
        verdict = [self.verdict.sentence] if hasattr(self.found, "verdict") else []
        return [WARNING] * self.simulated + [*notes, *verdict]
