"""Hugging Face models as scorers and for embeddings. They need the extra `neural`."""

from crowdtape.errors import require

require("torch", "transformers", extra="neural", by="A transformer model")
