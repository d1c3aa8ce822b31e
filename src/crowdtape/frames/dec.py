"""Deep Embedded Clustering (Xie, Girshick and Farhadi 2016). It needs the extra `neural`.

An autoencoder is trained, k-means starts the centres in its codes, and then encoder and centres
are refined together by the KL divergence of the soft assignments from a sharpened copy of them.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

from crowdtape.frames.features import Points
from crowdtape.progress import tracked
from crowdtape.text.words import Floats

HIDDEN = (256, 128)
CODE = 10
BATCH = 256
NOISE = 0.2
"""The share of inputs that is blanked while the autoencoder learns."""
STEPS_BETWEEN_TARGETS = 50
SETTLED = 0.001
"""Refinement stops when a smaller share of posts than this changes cluster."""


def fit(
    points: Points, clusters: int, *, seed: int = 0, steps: int = 2000, refinements: int = 20
) -> tuple[list[Floats], Floats]:
    """The encoder's layers, each with its bias as the last row, and the centres of its codes."""
    scale = float(np.sqrt(points.shape[1] / (points * points).sum(axis=1).mean()))

    def read(rows: Tensor) -> Tensor:
        some = points[rows.numpy()] * scale
        return torch.tensor(some if isinstance(some, np.ndarray) else some.toarray()).float()

    everyone = torch.arange(points.shape[0])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        sizes = [points.shape[1], *HIDDEN, CODE]
        encoder, batches = _network(sizes), _batches(len(everyone))
        lessons = tracked(range(steps), "Training the autoencoder")
        _pretrain(encoder, _network(sizes[::-1]), (read(next(batches)) for _ in lessons))

        @torch.no_grad()
        def codes() -> Tensor:
            return torch.cat([encoder(read(rows)) for rows in everyone.split(4096)])

        start = KMeans(clusters, n_init=20, random_state=seed).fit(codes().numpy())
        centres = nn.Parameter(torch.tensor(start.cluster_centers_))
        _refine(encoder, centres, codes, read, batches, refinements)
    linear = [layer for layer in encoder if isinstance(layer, nn.Linear)]
    layers = [torch.vstack([each.weight.T, each.bias]).detach().numpy() for each in linear]
    layers[0][:-1] *= scale
    return layers, centres.detach().numpy()


def soft_assignments(codes: Tensor, centres: Tensor) -> Tensor:
    """Student's t with one degree of freedom around each centre: the paper's equation 1."""
    nearness = 1 / (1 + (codes[:, None] - centres).square().sum(dim=2))
    return torch.div(nearness, nearness.sum(dim=1, keepdim=True))


def sharpened(assignments: Tensor) -> Tensor:
    """Squared and divided by each cluster's size: the paper's equation 3."""
    target = assignments.square() / assignments.sum(dim=0)
    return target / target.sum(dim=1, keepdim=True)


def _network(sizes: Sequence[int]) -> nn.Sequential:
    layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _batches(rows: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(rows).split(BATCH)


def _pretrain(encoder: nn.Module, decoder: nn.Module, batches: Iterator[Tensor]) -> None:
    optimiser = torch.optim.Adam(
        [*encoder.parameters(), *decoder.parameters()], lr=2e-3, fused=True
    )
    for batch in batches:
        rebuilt = decoder(encoder(nn.functional.dropout(batch, NOISE)))
        _step(optimiser, nn.functional.mse_loss(rebuilt, batch))


def _refine(
    encoder: nn.Module,
    centres: Tensor,
    codes: Callable[[], Tensor],
    read: Callable[[Tensor], Tensor],
    batches: Iterator[Tensor],
    rounds: int,
) -> None:
    optimiser = torch.optim.SGD([*encoder.parameters(), centres], lr=0.01, momentum=0.9)
    before = torch.tensor(-1)
    for _ in tracked(range(rounds), "Refining the clusters"):
        assignments = soft_assignments(codes(), centres.detach())
        target, now = sharpened(assignments), assignments.argmax(dim=1)
        if (now != before).float().mean() < SETTLED:
            return
        before = now
        for rows in islice(batches, STEPS_BETWEEN_TARGETS):
            guess = soft_assignments(encoder(read(rows)), centres).log()
            _step(optimiser, nn.functional.kl_div(guess, target[rows], reduction="batchmean"))


def _step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
