"""The GRU sequence-to-sequence network (sections 4.2.4 and 4.3.2). Needs PyTorch."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from crowdtape.news.curves import HORIZON
from crowdtape.popularity.conformal import PathModel
from crowdtape.popularity.curves import Floats, from_zero
from crowdtape.popularity.paper.inputs import Flags, balanced, series
from crowdtape.progress import tracked

UNITS = 200
BATCH = 64
SCHEDULE = ((30, 1e-3), (30, 1e-4), (30, 1e-6))
"""Epochs, and their learning rate."""


class Network(nn.Module):
    """An encoder, and a decoder whose dense head also reads the flags and feeds itself."""

    def __init__(self, flags: int) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.GRUCell(1, UNITS), nn.GRUCell(1, UNITS)
        self.state_dropout = nn.Dropout(0.1)
        self.head = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(UNITS + flags, UNITS), nn.ReLU(), nn.Linear(UNITS, 1)
        )

    def forward(self, counts: Tensor, flags: Tensor) -> Tensor:
        """The hours that follow `counts`, whose first column is the zero of publication."""
        state = counts.new_zeros(len(counts), UNITS)
        for hour in range(1, counts.shape[1]):
            state = self.encoder(counts[:, hour, None], self.state_dropout(state))
        path = [counts[:, -1:]]
        for _ in range(counts.shape[1], HORIZON + 1):
            state = self.decoder(path[-1], self.state_dropout(state))
            path.append(self.head(torch.cat([state, flags], dim=1)))
        return torch.cat(path[1:], dim=1)


class SequenceToSequence(PathModel):
    """Trained on the summed squared error of the path, from a start hour drawn for each batch.

    Counts are divided by their standard deviation in training, to keep the gates from saturating.
    """

    def __init__(self, *, schedule: Sequence[tuple[int, float]] = SCHEDULE, seed: int = 0) -> None:
        self.schedule, self.seed = schedule, seed

    def learn(self, curves: pl.DataFrame) -> None:
        self.flags = Flags.of(curves)
        sample = balanced(curves, np.random.default_rng(self.seed))
        self.scale = float(series(sample).std()) or 1.0
        counts, flags = self._tensors(sample)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network = Network(flags.shape[1])
            self._train(counts, flags)
        self.network.eval()

    @torch.no_grad()
    def paths(self, known: pl.DataFrame) -> Floats:
        counts, flags = self._tensors(known)
        seen = counts.isfinite().sum(dim=1)
        for hours in seen[seen <= HORIZON].unique().tolist():
            rows = seen == hours
            counts[rows, hours:] = self.network(counts[rows, :hours], flags[rows])
        return np.asarray(counts[:, 1:], dtype=np.float64) * self.scale

    def _tensors(self, curves: pl.DataFrame) -> tuple[Tensor, Tensor]:
        counts, flags = from_zero(series(curves)) / self.scale, self.flags.features(curves)
        return torch.tensor(counts).float(), torch.tensor(flags).float()

    def _train(self, counts: Tensor, flags: Tensor) -> None:
        adam = torch.optim.Adam(self.network.parameters())
        rates = [rate for epochs, rate in self.schedule for _ in range(epochs)]
        for rate in tracked(rates, "Training the GRU"):
            adam.param_groups[0]["lr"] = rate
            for rows in torch.randperm(len(counts)).split(BATCH):
                cut = int(torch.randint(2, HORIZON + 1, ()))
                errors = self.network(counts[rows, :cut], flags[rows]) - counts[rows, cut:]
                adam.zero_grad()
                errors.square().sum(dim=1).mean().backward()
                adam.step()
