"""Every study as a method. Each calls what its command calls, and takes that command's options."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import plotly.graph_objects as go
import polars as pl

from crowdtape.api.keywords import arguments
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
        options = arguments(options, stories.top_stories)
        found = stories.top_stories(self._stored, **options)
        shown = found.table["rank", "headline", "publisher", "authors", "predicted", "lo80", "hi80"]
        return self._result(found, found.table, shown, popularity_views.curves_chart)

    def popularity_backtest(
        self, curves: Curves = None, *, start: Day = None, **options: Any
    ) -> Result[popularity.Backtest]:
        """Forecasts of past articles, or of `curves`. Takes `model` and `hours`."""
        options = arguments(options, popularity.backtest)
        found = popularity.backtest(self._curves(curves), start=day(start), **options)
        return self._result(found, found.forecasts, found.summary)

    def popularity_compare(
        self, curves: Curves = None, *, start: Day = None, **options: Any
    ) -> Result[popularity.Comparison]:
        """The news paper's evaluation. Takes `models`, `hours`, `k` and `seed`."""
        options = arguments(options, popularity.compare)
        found = popularity.compare(self._curves(curves), start=day(start), **options)
        shown = found.table["model", "hour", "mape", "ndcg", "log_error"]
        return self._result(found, found.table, shown, popularity_views.comparison_chart)

    def volatility(self, coin: str = "BTC", **options: Any) -> Result[volatility_study.Forecast]:
        """The next forecast. Takes `model`, `horizons`, `text`, `scorer`, `venue`, `interval`."""
        options = arguments(options, volatility_study.forecast, inputs=volatility_study.Inputs)
        found = volatility_study.forecast(self._stored, coin, **options)
        shown = found.table["day", "horizon", "volatility", "abs_return", "lo95", "hi95"]
        return self._result(found, found.table, shown)

    def volatility_backtest(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[volatility_study.Backtest]:
        """Each past day's forecast, and the verdict. Also takes `horizon` and `variants`."""
        options = arguments(options, volatility_study.backtest, inputs=volatility_study.Inputs)
        found = volatility_study.backtest(self._stored, coin, **days(start, end), **options)
        return self._result(found, found.table, found.scores, volatility_views.backtest_chart)

    def volatility_compare(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[volatility_study.Comparison]:
        """Several `models` on the same days."""
        options = arguments(options, volatility_study.compare, inputs=volatility_study.Inputs)
        found = volatility_study.compare(self._stored, coin, **days(start, end), **options)
        return self._result(found, found.table)

    def volatility_explain(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[volatility_study.Explanation]:
        """The blog's regression `coefficients`, and a `model`'s SHAP values."""
        options = arguments(options, volatility_study.explain, inputs=volatility_study.Inputs)
        found = volatility_study.explain(self._stored, coin, **days(start, end), **options)
        return self._result(found, found.shap, found.importance, volatility_views.shap_chart)

    def strategy_backtest(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[StrategyBacktest]":
        """Indicators, text and both against buy-and-hold, and the verdict.

        Takes `model`, `text`, `short`, `fee_bps`, `slippage_bps`, `seeds`, `placebos`, `variants`.
        """
        from crowdtape.strategy.comparison import Rules
        from crowdtape.studies.strategy import backtest

        options = arguments(options, backtest, costs=Costs.given, rules=Rules)
        return self._traded(backtest(self._stored, coin, **days(start, end), **options))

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
        from crowdtape.strategy.comparison import Rules
        from crowdtape.studies.audit import audit_signal, dated_signal

        def dated(
            values: Sequence[str] = (), time: str | None = None, timezone: str | None = None
        ) -> pl.DataFrame:
            rows = as_polars(signal).cast(pl.String)
            return dated_signal(rows, values=values, time=time, timezone=timezone)

        options = arguments(options, audit_signal, signal=dated, costs=Costs.given, rules=Rules)
        return self._traded(audit_signal(self._stored, coin=coin, **days(start, end), **options))

    def call(self, coin: str = "BTC", **options: Any) -> "Result[calls.Call]":
        """The day's `call` and `chances`, and in `table` the posts that weighed most."""
        from crowdtape.studies import calls

        options = arguments(options, calls.today, inputs=calls.Inputs)
        found = calls.today(self._stored, coin, **options)
        shown = pl.DataFrame([{"day": found.day, "call": found.call, **found.chances}])
        return self._result(found, found.posts, shown)

    def calls_backtest(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[calls.Backtest]":
        """Each past day's call, and the verdict. Takes `model`, `features`, `threshold`, costs."""
        from crowdtape.studies import calls
        from crowdtape.views.calls import chances_chart

        options = arguments(options, calls.backtest, costs=Costs.given, inputs=calls.Inputs)
        found = calls.backtest(self._stored, coin, **days(start, end), **options)
        return self._result(found, found.table, found.scores, chances_chart)

    def calls_reproduce(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> "Result[Reproduction]":
        """The thesis's leaky protocol beside its controls. Takes `sample`, `models`, `features`."""
        from crowdtape.studies.calls import Inputs
        from crowdtape.studies.calls_thesis import reproduce

        options = arguments(options, reproduce, inputs=Inputs)
        found = reproduce(self._stored, coin, **days(start, end), **options)
        return self._result(found, found.table)

    def frames(
        self, *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[frames_study.Overview]:
        """Each frame's words, typical posts and `shares`. Takes `coin`, `network` and `every`."""
        options.setdefault("most_posts", frames_study.MOST_COUNTED)
        options = arguments(options, frames_study.overview)
        found = frames_study.overview(self._stored, **days(start, end), **options)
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

        groups: dict[str, Any] = {"scope": frames_study.Scope}
        if clusters is not None:
            groups["recipe"], options["clusters"] = Recipe, clusters
        elif options.keys() & {"method", "features"}:
            raise InputError("`method` and `features` discover frames. Say how many `clusters`.")
        else:
            options.pop("seed", None)  # Guided frames involve no chance.
        found = fit(self._stored, **arguments(options | days(start, end), fit, **groups))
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
            old, new = frames_study.halves(*scope.span(self._stored, frames_study.DEFAULT_DAYS))
        options.setdefault("most_posts", frames_study.MOST_COUNTED)
        options = arguments(options, frames_study.compare)
        found = frames_study.compare(self._stored, old, new, **options)
        return self._result(found, found.frames, chart=frames_views.comparison_chart)

    def frames_momentum(
        self, coin: str = "BTC", *, start: Day = None, end: Day = None, **options: Any
    ) -> Result[frames_study.Momentum]:
        """Frames on the eve of buy, hold and sell days. Takes `threshold` and `same_day`."""
        options = arguments(options, frames_study.momentum)
        found = frames_study.momentum(self._stored, coin, **days(start, end), **options)
        return self._result(found, found.frames, chart=frames_views.momentum_chart)

    def track_record(self, **options: Any) -> Result[ledger.TrackRecord]:
        """The ledger, and its `models` against their baselines. Takes `family` and `days`."""
        options = arguments(options, ledger.track_record)
        found = ledger.track_record(self._stored, **options)
        return self._result(found, found.entries, found.models)

    def report(
        self, path: Path | str, coin: str = "BTC", *, start: Day = None, end: Day = None
    ) -> None:
        """Write the stories and all the studies as one HTML file."""
        from crowdtape.studies.report import gather
        from crowdtape.views.report import save_report

        save_report(gather(self._stored, coin, **days(start, end)), Path(path))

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
            return self._stored
        return curves if isinstance(curves, Path | str) else as_polars(curves)
