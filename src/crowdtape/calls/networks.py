"""The thesis's three-layer RNN and LSTM. They need the extra `neural`.

It gives them one vector for each post, so a sequence is one step long.
"""

import numpy as np
import torch
from torch import Tensor, nn

from crowdtape.calls.days import Labels
from crowdtape.calls.features import Matrix
from crowdtape.evaluation.significance import Floats
from crowdtape.progress import tracked
from crowdtape.signals.moves import MOVES

LAYERS, DROPOUT, EPOCHS = 3, 0.001, 50
HIDDEN, BATCH, LEARNING_RATE = 32, 256, 0.003  # The thesis states none of these three.
CELLS = {"rnn": nn.RNN, "lstm": nn.LSTM}


class Network(nn.Module):
    def __init__(self, cell: str, width: int) -> None:
        super().__init__()
        self.layers = CELLS[cell](width, HIDDEN, LAYERS, dropout=DROPOUT)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(HIDDEN, len(MOVES)))

    def forward(self, posts: Tensor) -> Tensor:
        logits: Tensor = self.head(self.layers(posts[None])[0][0])
        return logits


class Recurrent:
    def __init__(self, cell: str, *, seed: int = 0) -> None:
        self.cell, self.seed = cell, seed
        self.network: Network

    def fit(self, posts: Matrix, labels: Labels, /, *, sample_weight: Floats) -> None:
        inputs, truth, heft = _tensor(posts), torch.tensor(labels), _tensor(sample_weight)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network = Network(self.cell, posts.shape[1])
            optimiser = torch.optim.Adam(self.network.parameters(), LEARNING_RATE, fused=True)
            for _ in tracked(range(EPOCHS), "Training the network"):
                for rows in torch.randperm(len(labels)).split(BATCH):
                    logits = self.network(inputs[rows])
                    losses = nn.functional.cross_entropy(logits, truth[rows], reduction="none")
                    optimiser.zero_grad()
                    (losses * heft[rows]).mean().backward()
                    optimiser.step()
        self.network.eval()

    def predict_proba(self, posts: Matrix, /) -> Floats:
        blocks = (posts[start : start + BATCH] for start in range(0, posts.shape[0], BATCH))
        with torch.inference_mode():
            logits = torch.cat([self.network(_tensor(block)) for block in blocks])
        return logits.softmax(dim=1).double().numpy()


def _tensor(rows: Matrix) -> Tensor:
    return torch.tensor(rows if isinstance(rows, np.ndarray) else rows.toarray()).float()
