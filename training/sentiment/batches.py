"""What the teacher's and the student's training loops share."""

import numpy as np
import torch


def batches(lengths: np.ndarray, size: int, random: np.random.Generator) -> list[np.ndarray]:
    """Row numbers in batches of like length, so that little is padding, in random order."""
    order = np.argsort(lengths + 2 * random.random(len(lengths)))
    parts = np.array_split(order, -(-len(order) // size))
    return [parts[at] for at in random.permutation(len(parts))]


def schedule(optimizer: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    """Raise the learning rate over the first twentieth of the steps, and lower it to nothing."""
    return torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
    )
