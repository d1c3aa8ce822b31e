"""Real exports. The counts are those of the rows in each file."""

import polars as pl
import pytest

from crowdtape.importers.importing import import_file, plan, preview_file
from crowdtape.importers.request import ImportOptions
from crowdtape.records import CANDLES, DAY
from crowdtape.store.store import Store
from tests.importers.samples import utc

FILES = {
    "posts/layouts/excel-resaved.csv.gz": ("posts", 5327),
    "posts/layouts/getoldtweets-semicolon.csv.gz": ("posts", 6055),
    "posts/layouts/reddit-bigquery-r.csv.gz": ("posts", 2913),
    "posts/layouts/reddit-comments-kaggle.csv.gz": ("posts", 11_900),
    "posts/layouts/twarc-v2-flat.jsonl.gz": ("posts", 100),
    "posts/layouts/twitter-v1-stream.json.gz": ("posts", 41),
    "posts/layouts/twitterscraper.json.gz": ("posts", 1133),
    "posts/reddit-comments-2022.ndjson.zst": ("posts", 186_120),
    "posts/reddit-submissions-2022.ndjson.zst": ("posts", 17_402),
    "posts/tweets-btc-2017-2021.jsonl.zst": ("posts", 226_043),
    "posts/tweets-with-links-2017-02-28.csv.gz": ("posts", 10_000),
    "news/google-news-bitcoin-2023.jsonl.gz": ("articles", 1824),
    "news/headlines-2021-2023.csv.gz": ("articles", 96_904),
    "news/nyt-bitcoin-2012-2019.csv.gz": ("articles", 402),
    "series/fear-greed-2018-2023.csv.gz": ("series", 2157),
    "series/reddit-comments-sentiment-2014-2020.csv": ("series", 2192),
    "series/reddit-comments-volume-2014-2020.csv": ("series", 2192),
}
FIRST_ROWS = {  # Local times: 16:43:13 in India, and 11:41 in Central Europe.
    "posts/tweets-btc-2017-2021.jsonl.zst": utc(2017, 9, 21, 11, 13, 13),
    "posts/layouts/getoldtweets-semicolon.csv.gz": utc(2018, 12, 31, 10, 41, 9),
}


@pytest.mark.parametrize("name", FILES)
def test_every_row_is_read_with_no_options(name, data, store):
    result = preview_file(store, data / name, ImportOptions())
    assert (result.kind, result.read, result.rejected) == (*FILES[name], 0)
    if name in FIRST_ROWS:
        assert result.first_rows[0]["published_at"] == FIRST_ROWS[name]


@pytest.fixture(scope="module")
def closes(data, tmp_path_factory):
    """Each price file's close of each day."""
    store = Store(tmp_path_factory.mktemp("prices"))
    for number, (path, _) in enumerate(plan([data / "prices"], ImportOptions())):
        options = ImportOptions(coin="BTC", several=True, venue=f"file{number}")
        assert import_file(store, path, options).rejected == 0
    rows = store.scan(CANDLES).with_columns(
        end=pl.col("opened_at").dt.offset_by(pl.col("interval"))
    )
    ends_a_day = pl.col("end") == pl.col("end").dt.truncate(DAY)
    return rows.filter(ends_a_day).select("coin", "origin", "end", "close").collect()


def gaps(closes, *, days_off=0):
    """For each pair of files, the median gap between their closes."""
    others = closes.with_columns(pl.col("end") + days_off * DAY)
    pairs = closes.join(others, on=["coin", "end"]).filter(
        pl.col("origin") < pl.col("origin_right")
    )
    gap = (pl.col("close") / pl.col("close_right")).log().abs()
    return pairs.group_by("origin", "origin_right").agg(gap=gap.median(), days=pl.len())


@pytest.mark.parametrize(("coin", "files"), [("BTC", 12), ("ETH", 2)])
def test_price_files_agree_on_each_days_close(coin, files, closes):
    """A file that was a day off would be further from the others than venues ever usually are."""
    closes = closes.filter(coin=coin)
    assert closes["origin"].n_unique() == files
    same_day = gaps(closes)
    assert same_day["gap"].max() < 0.01
    for days_off in (-1, 1):
        both = same_day.join(gaps(closes, days_off=days_off), on=["origin", "origin_right"])
        assert (both["gap"] < both["gap_right"]).all()
