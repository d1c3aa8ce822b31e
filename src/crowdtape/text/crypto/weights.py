"""The model as it is saved: one safetensors file."""

import hashlib
from dataclasses import dataclass, fields
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from crowdtape.errors import InputError
from crowdtape.text.crypto.network import FIRST_WORD, OUTPUTS, Network, Singles, index_keys
from crowdtape.text.crypto.tokens import Keys

SHIPPED = Path(__file__).with_name("weights.safetensors")


@dataclass(frozen=True)
class Weights:
    """`keys`, `tones`, `hidden` and `output` are as in `Network`."""

    keys: Keys
    tones: Singles
    vectors: NDArray[np.int8]  # By word and dimension.
    scales: Singles  # By word: what one step of its vector is worth.
    filters: Singles  # By dimension, place and filter.
    bias: Singles  # By filter.
    hidden: Singles
    output: Singles
    neutral_band: float
    trained_until: date

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            tensors = load(path.read_bytes())
            band, day = tensors.pop("neutral_band").item(), tensors.pop("trained_until").item()
            weights = cls(**tensors, neutral_band=band, trained_until=date.fromordinal(day))
            weights._check_shapes()
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a crowdtape sentiment model ({error}). "
                "Make one with `crowdtape sentiment train`."
            ) from error
        return weights

    def _check_shapes(self) -> None:
        """The kernels check no index, so a damaged file must not reach them."""
        (words, size), (filters,), (units, outputs) = (
            tensor.shape for tensor in (self.vectors, self.bias, self.output)
        )
        found = [tensor.shape for tensor in (self.tones, self.scales, self.filters, self.hidden)]
        wanted = [self.keys.shape, (words,), (size, 3, filters), (2 * filters + 1, units - 1)]
        if found != wanted or words < FIRST_WORD or outputs != len(OUTPUTS):
            raise ValueError("its tensors do not fit together")

    def to_bytes(self) -> bytes:
        tensors = {field.name: getattr(self, field.name) for field in fields(self)}
        tensors["trained_until"] = self.trained_until.toordinal()
        return bytes(save({name: np.array(value, order="C") for name, value in tensors.items()}))

    def version(self) -> str:
        """A fingerprint of every weight."""
        return hashlib.sha256(self.to_bytes()).hexdigest()[:12]

    def network(self) -> Network:
        shares = np.tensordot(self.vectors * self.scales[:, None], self.filters, axes=1)
        shares[:, 1] += self.bias
        step = max(shares.max(), -shares.min()) / np.iinfo(np.int16).max
        shares /= step
        steps = np.rint(shares, out=shares).astype(np.int16)
        hidden = np.vstack([step * self.hidden[:-1], self.hidden[-1]])
        return Network(index_keys(self.keys), self.keys, self.tones, steps, hidden, self.output)
