"""Hugging Face models as scorers and for embeddings. They need the extra `neural`."""

from importlib.util import find_spec

from crowdtape.errors import InputError

if not (find_spec("torch") and find_spec("transformers")):
    raise InputError(
        "Transformer models need PyTorch and transformers. "
        """In crowdtape's folder, run: pip install ".[neural]\""""
    )
