"""The small model in PyTorch, its training, and its export to the weights that ship."""

from datetime import date

import numpy as np
import polars as pl
import torch
from torch import nn

from crowdtape.text.crypto.network import EDGE, FIRST_WORD, PASSAGE, UNKNOWN
from crowdtape.text.crypto.weights import Weights
from training.sentiment.batches import batches, schedule

SIZE, FILTERS, UNITS = 64, 128, 48
EPOCHS, BATCH, LEARNING_RATE = 8, 256, 3e-3
WORD_RATE, WORD_DROPOUT, DROPOUT, DECAY = 2e-3, 0.03, 0.1, 0.05
KIND_WEIGHT = 0.1  # How much it matters to tell a post from a headline.


class Student(nn.Module):
    """What `crowdtape.text.crypto.network` computes.

    A word's vector is a projection of the teacher's, which places even words that no training
    text has, plus a correction of its own.
    """

    def __init__(self, taught: np.ndarray) -> None:
        super().__init__()
        self.taught = torch.tensor(np.pad(taught / taught.std(), ((FIRST_WORD, 0), (0, 0))))
        self.projection = nn.Linear(taught.shape[1], SIZE, bias=False)
        self.corrections = nn.Embedding(len(self.taught), SIZE, sparse=True)
        nn.init.zeros_(self.corrections.weight)
        self.filters = nn.Linear(3 * SIZE, FILTERS)
        self.hidden, self.output = nn.Linear(2 * FILTERS, UNITS), nn.Linear(UNITS, 3)

    def vectors(self, rows: torch.Tensor) -> torch.Tensor:
        return 0.3 * self.projection(self.taught[rows]) + self.corrections(rows)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        """The three outputs for each line of `rows`, which has EDGE before and after its words."""
        present, places = rows.unique(return_inverse=True)
        vectors = nn.functional.embedding(places, self.vectors(present))
        if self.training:
            vectors = vectors * (torch.rand(len(rows), 1, SIZE) > DROPOUT) / (1 - DROPOUT)
        windows = torch.cat([vectors[:, :-2], vectors[:, 1:-1], vectors[:, 2:]], dim=2)
        inside = (rows[:, 1:-1] != EDGE)[..., None]
        responses = self.filters(windows).relu() * inside
        pooled = torch.cat([responses.max(1).values, responses.sum(1) / inside.sum(1)], dim=1)
        pooled = nn.functional.dropout(pooled, DROPOUT, self.training)
        return self.output(self.hidden(pooled).relu())

    @torch.no_grad()
    def export(self, keys: pl.Series, *, neutral_band: float, trained_until: date) -> Weights:
        """The weights, with each word's vector rounded to eight bits."""
        vectors = self.vectors(torch.arange(len(self.taught))).numpy()
        scales = np.abs(vectors).max(axis=1, initial=1e-6) / 127
        return Weights(
            keys=keys.to_numpy(writable=True),
            tones=np.zeros(len(keys), np.float32),
            vectors=(vectors / scales[:, None]).round().astype(np.int8),
            scales=scales,
            filters=self.filters.weight.reshape(FILTERS, 3, SIZE).permute(2, 1, 0).numpy(),
            bias=self.filters.bias.numpy(),
            hidden=torch.vstack([self.hidden.weight.T, self.hidden.bias]).numpy(),
            output=torch.vstack([self.output.weight.T, self.output.bias]).numpy(),
            neutral_band=neutral_band,
            trained_until=trained_until,
        )


def padded(ids: pl.Series) -> torch.Tensor:
    """A line of rows for each text's first passage."""
    rows = np.full((len(ids), PASSAGE + 2), EDGE)
    ids = ids.list.head(PASSAGE)
    flat = ids.explode().to_numpy()
    inside = np.arange(PASSAGE) < ids.list.len().to_numpy()[:, None]
    rows[:, 1:-1][inside] = np.where(flat == 0, UNKNOWN, flat - 1 + FIRST_WORD)
    return torch.tensor(rows)


def train(examples: pl.DataFrame, taught: np.ndarray, *, seed: int = 0) -> Student:
    """Fit `ids` to `target`. An example's `as_headline` and `as_post` weigh it for each output."""
    torch.manual_seed(seed)
    model, random = Student(taught), np.random.default_rng(seed)
    rows = padded(examples["ids"])
    targets = examples["target"].to_torch().float()
    weights = examples.select("as_headline", "as_post").to_torch().float()
    lengths = (rows != EDGE).sum(1).numpy()
    steps = [batch for _ in range(EPOCHS) for batch in batches(lengths, BATCH, random)]
    dense = [weight for name, weight in model.named_parameters() if "corrections" not in name]
    optimizers = [
        torch.optim.AdamW(dense, LEARNING_RATE, weight_decay=DECAY, fused=True),
        torch.optim.SparseAdam(model.corrections.parameters(), WORD_RATE),
    ]
    rates = [schedule(optimizer, len(steps)) for optimizer in optimizers]
    for batch in steps:
        lines = rows[batch, : lengths[batch].max() + 2]
        dropped = (torch.rand(lines.shape) < WORD_DROPOUT) & (lines != EDGE)
        _loss(model(lines.masked_fill(dropped, UNKNOWN)), targets[batch], weights[batch]).backward()
        for optimizer, rate in zip(optimizers, rates, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            rate.step()
    return model.eval()


def _loss(outputs: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Squared errors of the two tones, and the log loss of the odds that the text is a post."""
    errors = outputs[:, :2] - targets[:, None]
    is_post = weights[:, 1] / weights.sum(1)
    kind = nn.functional.binary_cross_entropy_with_logits(outputs[:, 2], is_post)
    return (weights * errors**2).sum(1).mean() + KIND_WEIGHT * kind
