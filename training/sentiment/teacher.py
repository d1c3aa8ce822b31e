"""A transformer that learns from our labels, then labels the other headlines for the small model.

It reads masked text, so it cannot pass on what it knows of any name.
"""

import re

import numpy as np
import polars as pl
import torch
from rich.progress import track
from transformers import AutoModel, AutoTokenizer

from training.sentiment.batches import batches, schedule

MODEL = "intfloat/e5-small-v2"
CASED_MODEL = "FacebookAI/roberta-base"  # Only its list of word pieces is read.
FROZEN_LAYERS, BATCH, LEARNING_RATE, MAX_TOKENS = 3, 32, 1.5e-4, 40


def dictionary() -> list[str]:
    """Words that are common in lower case, and so are no names."""
    pieces = AutoTokenizer.from_pretrained(CASED_MODEL).get_vocab()
    return sorted(piece[1:] for piece in pieces if re.fullmatch("Ġ[a-z]{3,}", piece))


class Teacher(torch.nn.Module):
    """An encoder's mean token vector, and a line from it to the tone."""

    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.tokenizer = AutoTokenizer.from_pretrained(MODEL)
        self.encoder = AutoModel.from_pretrained(
            MODEL, add_pooling_layer=False, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        self.encoder.embeddings.requires_grad_(False)
        self.encoder.encoder.layer[:FROZEN_LAYERS].requires_grad_(False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 1)

    def forward(self, texts: pl.Series) -> tuple[torch.Tensor, torch.Tensor]:
        """Each text's tone and vector."""
        inputs = self._pieces(texts, padding=True, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            states = self.encoder(**inputs).last_hidden_state.float()
        mask = inputs["attention_mask"][..., None]
        vectors = (states * mask).sum(1) / mask.sum(1)
        return self.head(vectors)[:, 0], vectors

    def fit(self, texts: pl.Series, targets: pl.Series) -> None:
        """Fine-tune by least squares, in one pass."""
        steps = batches(self._lengths(texts), BATCH, np.random.default_rng(0))
        learned = [weight for weight in self.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(learned, LEARNING_RATE, fused=True)
        rates = schedule(optimizer, len(steps))
        self.train()
        for rows in track(steps, "Training the teacher"):
            tones, _ = self(texts[rows])
            torch.nn.functional.mse_loss(tones, targets[rows].to_torch().float()).backward()
            torch.nn.utils.clip_grad_norm_(learned, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            rates.step()

    @torch.inference_mode()
    def read(self, texts: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Tones and vectors for many texts. Training is over: the weights are rounded for speed."""
        self.eval().encoder.bfloat16()
        tones = np.empty(len(texts), np.float32)
        vectors = np.empty((len(texts), self.head.in_features), np.float32)
        for rows in track(batches(self._lengths(texts), 128, np.random.default_rng(0)), "Reading"):
            tones[rows], vectors[rows] = (part.numpy() for part in self(texts[rows]))
        return tones.clip(-1, 1), vectors

    def _pieces(self, texts: pl.Series, **options: object) -> dict:
        return self.tokenizer(texts.to_list(), truncation=True, max_length=MAX_TOKENS, **options)

    def _lengths(self, texts: pl.Series) -> np.ndarray:
        return np.array([len(ids) for ids in self._pieces(texts)["input_ids"]])
