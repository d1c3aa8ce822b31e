"""Loads a Hugging Face model and runs it over texts: by length, in batches, each text once."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl
import torch
import transformers

from crowdtape.errors import InputError
from crowdtape.progress import tracked
from crowdtape.settings import Settings
from crowdtape.text.neural.cache import Rows, cached_rows
from crowdtape.text.neural.hardware import batch_tokens, best_device, place

Head = Callable[[Any, torch.Tensor], torch.Tensor]

MOST_TOKENS = 512


class Runtime:
    """A tokenizer and a model on the best device, with the head that makes a row of its output.

    `bfloat16` allows that type where the hardware has it.
    """

    def __init__(self, source: str, kind: Any, head: Head, *, bfloat16: bool, cache: bool) -> None:
        self.tokenizer, self.model = _load(source, kind)
        self.version = _fingerprint(self.tokenizer, self.model)
        self.device = best_device()
        place(self.model, self.device, bfloat16=bfloat16)
        positions = getattr(self.model.config, "max_position_embeddings", MOST_TOKENS)
        limits = (MOST_TOKENS, self.tokenizer.model_max_length, positions)
        self.most_tokens: int = min(limit for limit in limits if limit > 0)
        self._head = head
        self._cache = Settings().transformer_cache if cache else None

    def run(self, texts: pl.Series, *, width: int) -> Rows:
        """A row of `width` numbers for each text, and of NaN for a null."""
        listed = texts.cast(pl.String).to_list()
        model = f"{self.version} {self.model.dtype} {self._head.__name__}"
        present = [text for text in listed if text is not None]
        rows = cached_rows(present, self._compute, model=model, path=self._cache)
        missing = np.full(width, np.nan, np.float32)
        return np.array([rows.get(text, missing) for text in listed], np.float32).reshape(-1, width)

    def _compute(self, texts: list[str]) -> Rows:
        tokens = self.tokenizer(texts, truncation=True, max_length=self.most_tokens)["input_ids"]
        batches = list(batches_by_length([len(ids) for ids in tokens], batch_tokens(self.device)))
        steps = tracked(batches, "Running the model")
        outputs = [self._forward([tokens[index] for index in batch]) for batch in steps]
        return np.concatenate(outputs)[np.argsort(np.concatenate(batches))]

    def _forward(self, tokens: list[list[int]]) -> Rows:
        longest = max(1, *map(len, tokens))
        padded = [ids + [self.tokenizer.pad_token_id] * (longest - len(ids)) for ids in tokens]
        mask = torch.arange(longest) < torch.tensor([[len(ids)] for ids in tokens])
        mask = mask.long().to(self.device)
        with torch.inference_mode():
            output = self.model(torch.tensor(padded, device=self.device), attention_mask=mask)
            return self._head(output, mask).cpu().numpy()


def batches_by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of like length, each within `budget` tokens once it is padded."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    yield batch


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back the library's table of unused and absent weights, which we check ourselves.

    Its bar for loading them goes too. That of a download belongs to the hub's client, and stays.
    """
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    hook = transformers.logging.set_tqdm_hook(_no_bar)
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        transformers.logging.set_tqdm_hook(hook)


def _no_bar(bar: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return bar(*args, **options | {"disable": True})


@_quietly()
def _load(source: str, kind: Any) -> tuple[Any, Any]:
    try:
        model, report = kind.from_pretrained(
            source, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # The hub, its HTTP client and each file format raise their own.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the model {source!r}: {cause} "
            "Check its name and your connection, or give a folder that holds a copy."
        ) from error
    # Transformers fills in what is absent with random weights, or with an empty vocabulary.
    absent = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
    if absent or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(
            f"The model {source!r} lacks {absent[0] if absent else 'its tokenizer files'}. "
            "Give a model that was trained for this job and saved with its tokenizer."
        )
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
        model.config.pad_token_id = tokenizer.pad_token_id
    return tokenizer, model


def _fingerprint(tokenizer: Any, model: Any) -> str:
    """A hash of the weights, label names and vocabulary: the same wherever a copy lies."""
    digest = hashlib.sha256(repr(sorted(model.config.id2label.items())).encode())
    digest.update(repr(sorted(tokenizer.get_vocab().items())).encode())
    for weights in model.state_dict().values():
        digest.update(weights.contiguous().numpy())
    return digest.hexdigest()[:12]
