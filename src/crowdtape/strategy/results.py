"""What a backtest found, and the tables that show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from crowdtape.evaluation.significance import Floats
from crowdtape.evaluation.verdict import Verdict
from crowdtape.strategy.accounting import Costs, Ledger, summarise
from crowdtape.strategy.stationarity import Transform

BUY_AND_HOLD = "buy-and-hold"


@dataclass(frozen=True)
class Backtest:
    """Strategies over the same days, beside buy-and-hold."""

    model: str
    """The strategy that `table` shows."""
    days: pl.Series
    market_return: Floats
    costs: Costs
    ledgers: Mapping[str, Ledger]
    verdict: Verdict
    fold_lengths: Sequence[int]
    seeds: Mapping[str, Sequence[Ledger]] = field(default_factory=dict)
    """Each seed alone. A strategy itself trades the mean of its seeds' forecasts."""
    placebos: Sequence[Ledger] = ()
    correlation: pl.DataFrame = field(default_factory=pl.DataFrame)
    """`indicator`, `text` and their `spearman` on the test days, strongest first."""
    transforms: Sequence[Transform] = ()
    """As chosen for the last fold."""

    @property
    def table(self) -> pl.DataFrame:
        """The position held during each day, and its simple return after costs."""
        ledger = self.ledgers[self.model]
        columns = {
            "day": self.days,
            "position": ledger.position,
            "net_return": ledger.net_return,
            "market_return": self.market_return,
            "turnover": ledger.turnover,
            "equity": ledger.equity,
        }
        return pl.DataFrame(columns, nan_to_null=True)

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each strategy, with the least and greatest total return among its seeds."""
        rows = []
        for name, ledger in self.ledgers.items():
            totals = [seed.total_return for seed in self.seeds.get(name, ())]
            spread = {
                "worst_seed": min(totals, default=None),
                "best_seed": max(totals, default=None),
            }
            rows.append(
                {"strategy": name, **summarise(ledger, self.ledgers[BUY_AND_HOLD]), **spread}
            )
        return pl.DataFrame(rows).with_columns(pl.exclude("strategy").cast(pl.Float64))

    @property
    def folds(self) -> pl.DataFrame:
        """Each strategy's return between one refit and the next; null where no day has one."""
        returns = {name: ledger.net_return for name, ledger in self.ledgers.items()}
        fold = np.repeat(np.arange(len(self.fold_lengths)), self.fold_lengths)
        net = pl.col(list(returns))
        return (
            pl.DataFrame({"day": self.days, "fold": fold, **returns}, nan_to_null=True)
            .group_by("fold", maintain_order=True)
            .agg(
                pl.col("day").first().alias("start"),
                pl.col("day").last().alias("end"),
                pl.when(net.count() > 0).then((net + 1).clip(lower_bound=0).product() - 1),
            )
            .drop("fold")
        )

    @property
    def unscored_days(self) -> int:
        """Days that count for no strategy, because their close or the one before is missing."""
        return int(np.isnan(self.market_return).sum())
