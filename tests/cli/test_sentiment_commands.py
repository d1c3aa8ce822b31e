import json
from datetime import date

import polars as pl
import pytest
from typer.testing import CliRunner

from crowdtape.cli import build_app
from crowdtape.errors import InputError
from crowdtape.studies.sentiment import score


def run(*arguments):
    return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def labelled(tmp_path):
    tones = [("great gains", 1), ("awful losses", 0), ("a weekly update", 2)]
    rows = [{"words": f"{text} {n}", "grade": grade} for n in range(30) for text, grade in tones]
    pl.DataFrame(rows).write_csv(tmp_path / "labelled.csv")
    options = "--column words --label-column grade --labels 0=negative,1=positive,2=neutral --json"
    return [tmp_path / "labelled.csv", *options.split()]


def test_score_keeps_the_files_columns_and_order(tmp_path):
    (tmp_path / "in.csv").write_text('id,Headline\n007,Coin crashes\n3,\n007,"Coin soars, again"\n')
    run("score", tmp_path / "in.csv", "--out", tmp_path / "out.csv")
    found = pl.read_csv(tmp_path / "out.csv", schema_overrides={"id": pl.String})
    assert found.columns == ["id", "Headline", "sentiment", "sentiment_label"]
    assert found["id", "sentiment_label"].rows() == [("007", -1), ("3", None), ("007", 1)]
    assert found["sentiment"][0] == pytest.approx(score("Coin crashes"))


def test_score_keeps_parquets_types(tmp_path):
    table = pl.DataFrame({"day": [date(2022, 1, 1)], "tags": [["a"]], "note": ["good"]})
    table.write_parquet(tmp_path / "in.parquet")
    options = ["--column", "note", "--model", "vader", "--out", tmp_path / "out.parquet"]
    run("score", tmp_path / "in.parquet", *options)
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [(*table.row(0), 0.4404, 1)]


def test_score_names_the_file_whose_text_it_cannot_find(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=r"in\.csv: .*--column"):
        run("score", tmp_path / "in.csv")


def test_a_trained_model_can_be_evaluated_and_explained(labelled, tmp_path):
    model = tmp_path / "mine.safetensors"
    run("sentiment", "train", *labelled, "--out", model)
    table = json.loads(run("sentiment", "evaluate", *labelled, "--model", model).stdout)
    assert [(row["texts"], row["accuracy"]) for row in table] == [(90, 1), (90, 1 / 3)]
    found = json.loads(run("sentiment", "explain", "BTC awful", "--model", model, "--json").stdout)
    assert (found["sentiment_label"], found["words"][0]["word"]) == (-1, "awful")


def test_train_writes_over_no_table(labelled):
    with pytest.raises(InputError, match=r"\.safetensors"):
        run("sentiment", "train", *labelled, "--out", labelled[0])
