"""Every study as a method. Each calls what its command calls, and takes that command's options."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import plotly.graph_objects as go
import polars as pl

from crowdtape.api.result import Result
from crowdtape.api.tables import Frame, Moment, Tables, as_polars, day, days
from crowdtape.errors import InputError
from crowdtape.strategy.accounting import Costs
from crowdtape.studies import frames as frames_study
from crowdtape.studies import ledger, popularity, stories
from crowdtape.studies import volatility as volatility_study
from crowdtape.views import frames as frames_views
from crowdtape.views import popularity as popularity_views
from crowdtape.views import volatility as volatility_views

if TYPE_CHECKING:
    from crowdtape.studies import calls
    from crowdtape.studies.calls_thesis import Reproduction
    from crowdtape.studies.frames_fit import Fitted
    from crowdtape.studies.strategy import StrategyBacktest

T = TypeVar("T")
Day: TypeAlias = Moment | None
Period: TypeAlias = tuple[Moment, Moment] | None
Curves: TypeAlias = "Frame | Path | str | None"


class Crowd(Tables):
    """What has been said and traded, and the questions that can be put to it."""

    def top(self, **options: Any) -> Result[stories.TopStories]:
        """The last day's stories. Takes `by`, `coin`, `publisher`, `search`, `limit`, `model`."""
        found = stories.top_stories(self.tape, **options)
        shown = found.table["rank", "headline", "publisher", "authors", "predicted", "lo80", "hi80"]
        return self._result(found, found.table, shown, popularity_views.curves_chart)

    def popularity_backtest(
        self, curves: Curves = None, *, start: Day = None, **options: Any
    ) -> Result[popularity.Backtest]:
        """Forecasts of past articles, or of `curves`. Takes `model` and `hours`."""
        found = popularity.backtest(self._curves(curves), start=day(start), **options)
        return self._result(found, found.forecasts, found.summary)

    def popularity_compare(
        self, curves: Curves = None, *, start: Day = None, **options: Any
    ) -> Result[popularity.Comparison]:
        """The news paper's evaluation. Takes `models`, `hours`, `k` and `seed`."""
        found = popularity.compare(self._curves(curves), start=day(start), **options)
        shown = found.table["model", "hour", "mape", "ndcg", "log_error"]
        return self._result(found, found.table, shown, popularity_views.comparison_chart)

    def volatility(self, coin: str = "BTC", **options: Any) -> Result[volatility_study.Forecast]:
        """The next forecast. Takes `model`, `horizons`, `text`, `scorer`, `venue`, `interval`."""
        found = volatility_study.forecast(self.tape, coin, **_with_inputs(options))
        shown = found.table["day", "horizon", "volatility", "abs_return", "lo95", "hi95"]
        return self._result(found, found.table, shown)

    def volatility_backtest(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[volatility_study.Backtest]:
        """Each past day's forecast, and the verdict. Also takes `horizon` and `variants`."""
        options = _with_inputs(options)
        found = volatility_study.backtest(self.tape, coin, **days(start, end), **options)
        return self._result(found, found.table, found.scores, volatility_views.backtest_chart)

    def volatility_compare(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[volatility_study.Comparison]:
        """Several `models` on the same days."""
        options = _with_inputs(options)
        found = volatility_study.compare(self.tape, coin, **days(start, end), **options)
        return self._result(found, found.table)

    def volatility_explain(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[volatility_study.Explanation]:
        """The blog's regression `coefficients`, and a `model`'s SHAP values."""
        options = _with_inputs(options)
        found = volatility_study.explain(self.tape, coin, **days(start, end), **options)
        return self._result(found, found.shap, found.importance, volatility_views.shap_chart)

    def strategy_backtest(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[StrategyBacktest]":
        """Indicators, text and both against buy-and-hold, and the verdict.

        Takes `model`, `text`, `short`, `fee_bps`, `slippage_bps`, `seeds`, `placebos`, `variants`.
        """
        from crowdtape.studies.strategy import backtest

        return self._traded(backtest(self.tape, coin, **days(start, end), **_with_rules(options)))

    def audit(
        self,
        signal: Frame,
        coin: str = "BTC",
        *,
        start: Day = None,
        end: Day = None,
        **options: Any,
    ) -> "Result[StrategyBacktest]":
        """The same for a frame of your own signal. Also takes `values`, `time` and `positions`."""
        from crowdtape.studies.audit import audit_signal, dated_signal

        named = {key: options.pop(key) for key in ("values", "time", "timezone") if key in options}
        rows = dated_signal(as_polars(signal).cast(pl.String), **named)
        options = _with_rules(options)
        return self._traded(audit_signal(self.tape, rows, coin, **days(start, end), **options))

    def call(self, coin: str = "BTC", **options: Any) -> "Result[calls.Call]":
        """The day's `call` and `chances`, and in `table` the posts that weighed most."""
        from crowdtape.studies import calls

        found = calls.today(self.tape, coin, **_gathered(options, "inputs", calls.Inputs))
        shown = pl.DataFrame([{"day": found.day, "call": found.call, **found.chances}])
        return self._result(found, found.posts, shown)

    def calls_backtest(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[calls.Backtest]":
        """Each past day's call, and the verdict. Takes `model`, `features`, `threshold`, costs."""
        from crowdtape.studies import calls
        from crowdtape.views.calls import chances_chart

        options = _gathered(_with_costs(options), "inputs", calls.Inputs)
        found = calls.backtest(self.tape, coin, **days(start, end), **options)
        return self._result(found, found.table, found.scores, chances_chart)

    def calls_reproduce(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[Reproduction]":
        """The thesis's leaky protocol beside its controls. Takes `sample`, `models`, `features`."""
        from crowdtape.studies.calls import Inputs
        from crowdtape.studies.calls_thesis import reproduce

        options = _gathered(options, "inputs", Inputs)
        found = reproduce(self.tape, coin, **days(start, end), **options)
        return self._result(found, found.table)

    def frames(
        self, *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[frames_study.Overview]:
        """Each frame's words, typical posts and `shares`. Takes `coin`, `network` and `every`."""
        options.setdefault("most_posts", frames_study.MOST_COUNTED)
        found = frames_study.overview(self.tape, **days(start, end), **options)
        shown = found.frames["name", "size", "share", "words"]
        return self._result(found, found.frames, shown, frames_views.shares_chart)

    def frames_fit(
        self, *, clusters: int | None = None, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[Fitted]":
        """Each post's frame: guided, or one of `clusters` found by `method`, `features`, `seed`.

        Also takes `seeds`, `coin` and `network`.
        """
        from crowdtape.frames.discovery import Recipe
        from crowdtape.studies.frames_fit import fit

        options = _gathered(options | days(start, end), "scope", frames_study.Scope)
        if clusters is None:
            options.pop("seed", None)  # Guided frames involve no chance.
        else:
            options = _gathered(options | {"clusters": clusters}, "recipe", Recipe)
        found = fit(self.tape, **options)
        return self._result(found, found.posts, found.frames["name", "size", "share", "words"])

    def frames_compare(
        self, before: Period = None, after: Period = None, **options: Any
    ) -> Result[frames_study.Comparison]:
        """What changed between two periods, each a first and a last day.

        By default they are the halves of the last 30 days. Takes `coin` and `network`.
        """
        if before and after:
            old, new = ((day(first), day(last)) for first, last in (before, after))
        elif before or after:
            raise InputError("One period is missing. Give both `before` and `after`, or neither.")
        else:
            scope = frames_study.Scope(coin=options.get("coin"), network=options.get("network"))
            old, new = frames_study.halves(*scope.span(self.tape, frames_study.DEFAULT_DAYS))
        options.setdefault("most_posts", frames_study.MOST_COUNTED)
        found = frames_study.compare(self.tape, old, new, **options)
        return self._result(found, found.frames, chart=frames_views.comparison_chart)

    def frames_momentum(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[frames_study.Momentum]:
        """Frames on the eve of buy, hold and sell days. Takes `threshold` and `same_day`."""
        found = frames_study.momentum(self.tape, coin, **days(start, end), **options)
        return self._result(found, found.frames, chart=frames_views.momentum_chart)

    def track_record(self, **options: Any) -> Result[ledger.TrackRecord]:
        """The ledger, and its `models` against their baselines. Takes `family` and `days`."""
        found = ledger.track_record(self.tape, **options)
        return self._result(found, found.entries, found.models)

    def report(
        self, path: Path | str, coin: str = "BTC", *, start: Day = None, end: Day = None
    ) -> None:
        """Write the stories and all the studies as one HTML file."""
        from crowdtape.studies.report import gather
        from crowdtape.views.report import save_report

        save_report(gather(self.tape, coin, **days(start, end)), Path(path))

    def _result(
        self,
        found: T,
        table: pl.DataFrame,
        shown: pl.DataFrame | None = None,
        chart: Callable[[T], go.Figure] | None = None,
    ) -> Result[T]:
        return Result(found, table, simulated=self.tape.simulated, shown=shown, chart=chart)

    def _traded(self, found: "StrategyBacktest") -> "Result[StrategyBacktest]":
        from crowdtape.views.strategy import equity_chart

        return self._result(found, found.table, found.summary, equity_chart)

    def _curves(self, curves: Curves) -> popularity.Source:
        if curves is None:
            return self.tape
        return curves if isinstance(curves, Path | str) else as_polars(curves)


def _with_inputs(options: dict[str, Any]) -> dict[str, Any]:
    return _gathered(options, "inputs", volatility_study.Inputs)


def _with_rules(options: dict[str, Any]) -> dict[str, Any]:
    from crowdtape.strategy.comparison import Rules

    return _gathered(_with_costs(options), "rules", Rules)


def _with_costs(options: dict[str, Any]) -> dict[str, Any]:
    costs = Costs.given(options.pop("fee_bps", None), options.pop("slippage_bps", None))
    return options | {"costs": costs}


def _gathered(options: dict[str, Any], name: str, group: Any) -> dict[str, Any]:
    """`options`, with those that are fields of the dataclass `group` made into one, `name`."""
    if isinstance(options.get("text"), str):
        options["text"] = [options["text"]]
    own = {each.name: options.pop(each.name) for each in fields(group) if each.name in options}
    return options | {name: group(**own)}
