import shutil
import subprocess
import sys
from datetime import date

import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.evaluation.caveats import scorer_caveats
from crowdtape.text.crypto.weights import SHIPPED
from crowdtape.text.scorers import labels, last_learned, load_scorer, score_articles, score_posts

GOOD, BAD = 0.4404, -0.5423


def test_the_default_knows_the_field():
    scorer = load_scorer()
    scores = scorer.score(pl.Series(["so bullish", "Bitcoin plunges 20%", None]))
    assert (scorer.name, labels(scores, scorer).to_list()) == ("crypto", [1, -1, None])


def test_a_transformers_date_is_told_without_loading_it():
    assert last_learned(["vader", "finbert"]) == date(2019, 8, 31)
    assert last_learned(["crypto", "finbert"]) == date(2023, 12, 31)
    unknown = last_learned(["crypto", "nobody/no-such-model"])
    assert "may have been trained" in next(scorer_caveats(unknown, pl.Series([date(2030, 1, 1)])))


def test_vader_counts_the_edge_of_its_band_as_polar():
    scores = pl.Series([-0.05, -0.0499, 0.0, 0.0499, 0.05, None])
    assert labels(scores, load_scorer("vader")).to_list() == [-1, 0, 0, 0, 1, None]


def test_posts_are_cleaned_and_plain_scoring_is_not():
    vader, texts = load_scorer("vader"), pl.Series(["<b>good</b>", None])
    assert vader.score(texts).to_list() == [0.0, None]
    assert score_posts(vader, texts).to_list() == [GOOD, None]


def test_a_body_stands_in_for_a_missing_title():
    titles, bodies = pl.Series(["good", None, " ", None]), pl.Series(["bad", "bad", "bad", ""])
    assert score_articles(load_scorer("vader"), titles, bodies).to_list() == [GOOD, BAD, BAD, None]


def test_a_model_file_is_named_so_that_it_loads_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SHIPPED, "mine.safetensors")
    assert load_scorer("mine.safetensors").name == str(tmp_path.resolve() / "mine.safetensors")


@pytest.mark.parametrize("name", ["vadr", "", ".", "./gone", "gone/model.safetensors"])
def test_an_unknown_name_lists_the_choices(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="crypto, vader, finbert"):
        load_scorer(name)


def test_finbert_without_the_extra_says_how_to_install_it():
    script = (
        "import sys; sys.modules['torch'] = None;"
        "from crowdtape.text.scorers import load_scorer; load_scorer('finbert')"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "MissingExtraError" in run.stderr
    assert ".[neural]" in run.stderr
