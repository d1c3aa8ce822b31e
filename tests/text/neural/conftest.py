import pytest

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "up", "down", "coin", "title", "end", "##s"]


@pytest.fixture(autouse=True)
def cache_file(tmp_path):
    pytest.importorskip("torch")
    return tmp_path / "cache" / "transformers.sqlite"


@pytest.fixture
def tiny(tmp_path_factory):
    """Saves a very small BERT with random weights, and returns its folder."""
    import torch
    import transformers

    def save(labels=("positive", "negative", "neutral"), *, seed=0, positions=512, head=True):
        torch.manual_seed(seed)
        config = transformers.BertConfig(
            vocab_size=len(WORDS),
            hidden_size=16,
            intermediate_size=16,
            num_hidden_layers=1,
            num_attention_heads=2,
            max_position_embeddings=positions,
            initializer_range=0.4,
            id2label=dict(enumerate(labels)),
        )
        kind = transformers.BertForSequenceClassification if head else transformers.BertModel
        folder = tmp_path_factory.mktemp("model")
        kind(config).save_pretrained(folder)
        vocabulary = {word: index for index, word in enumerate(WORDS)}
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
        return str(folder)

    return save
