from datetime import UTC, datetime, timedelta
from itertools import count, product

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from crowdtape.errors import InputError
from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.store.store import Store
from crowdtape.studies.stories import top_stories
from crowdtape.studies.tape import Tape
from crowdtape.views.popularity import curves_chart

DAY = datetime(2022, 5, 20, tzinfo=UTC)
WORDS = ["".join(letters) for letters in product("abcdefgh", repeat=3)]
IDS = count()
ETF = "SEC approves the first spot Bitcoin ETF"


def posts(url, size, *, hour=10, author=None, text=None):
    return [
        {
            "id": str(next(IDS)),
            "network": "test",
            "author": author or f"user{n}",
            "text": f"{text or WORDS[n]} {url}",
            "published_at": DAY + timedelta(hours=hour, minutes=n),
        }
        for n in range(size)
    ]


def page(url, title, hour):
    return {"url": url, "title": title, "published_at": DAY + timedelta(hours=hour, minutes=1)}


@pytest.fixture(scope="module")
def tape(tmp_path_factory, add_rows):
    store = Store(tmp_path_factory.mktemp("stories"))
    pages = [
        page("https://big.example/etf", ETF, 9),
        page("https://quick.example/etf", f"Breaking: {ETF}", 8),
        page("https://big.example/merge", "<b>Ethereum</b> developers set a date", 9),
        page("https://big.example/old", "A piece from long ago", -900),
    ]
    add_rows(store, pages)
    crowd = [
        *posts("https://big.example/etf", 12),
        *posts("https://quick.example/etf", 3),
        *posts("https://big.example/merge", 8),
        *posts("https://big.example/old", 30),
        *posts("https://blog.example/2021/01/05/dated", 30),
        *posts("https://seen.example/before", 1, hour=-900),
        *posts("https://seen.example/before", 30),
        *posts("https://spam.example/one", 50, author="bot"),
        *posts("https://spam.example/ring", 40, text="Free coins for all"),
        *posts("https://late.example/straggler", 1, hour=100),
    ]
    add_rows(store, crowd)
    return Tape(store)


def leaders(tape, **options):
    return [url.rpartition("/")[2] for url in top_stories(tape, **options).table["url"]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["etf", "merge", "ring", "one"]),
        ({"by": "forecast"}, ["etf", "merge", "ring", "one"]),
        ({"by": "authors"}, ["ring", "etf", "merge", "one"]),
        ({"by": "mentions", "limit": 2}, ["one", "ring"]),
        ({"coin": "eth"}, ["merge"]),
        ({"publisher": "Spam.example"}, ["ring", "one"]),
        ({"coin": "XRP"}, []),
    ],
)
def test_spam_sinks_and_old_articles_stay_out(tape, options, expected):
    assert leaders(tape, **options) == expected


def test_a_story_names_its_other_outlets_and_who_was_first(tape):
    first, *_, last = top_stories(tape).table.to_dicts()
    assert (first["title"], first["publisher"]) == (ETF, "big.example")
    assert (first["first_outlet"], first["other_outlets"]) == ("quick.example", ["quick.example"])
    assert (first["mentions"], first["story_mentions"], first["timed_from_mention"]) == (
        12,
        15,
        False,
    )
    assert (last["title"], last["timed_from_mention"]) == (None, True)
    assert (last["mentions"], last["authors"], last["discounted"]) == (50, 1, 1)


def test_an_archive_opens_at_the_end_of_its_last_busy_day(tape):
    assert top_stories(tape).as_of == DAY + timedelta(days=1)


def test_a_live_store_opens_now(tape):
    now = DAY + timedelta(hours=10, minutes=4)
    result = top_stories(Tape(Store(tape.store.root, clock=lambda: now)))
    assert (result.as_of, result.table["mentions"].max()) == (now, 5)


def test_an_empty_store_has_no_stories(store):
    result = top_stories(Tape(store))
    assert result.table.is_empty()
    assert not curves_chart(result).data


def test_counts_after_collection_stopped_are_marked(tape):
    assert not top_stories(tape).table["crosses_outage"].any()
    assert top_stories(tape.at(DAY + timedelta(hours=26))).table["crosses_outage"].all()


@pytest.mark.parametrize("options", [{"by": "likes"}, {"limit": 0}, {"model": "oracle"}])
def test_bad_options_are_refused(tape, options):
    with pytest.raises(InputError):
        top_stories(tape, **options)


def test_the_chart_is_solid_then_dashed_and_shows_titles_as_text(tape):
    result = top_stories(tape.at(DAY + timedelta(hours=11, minutes=31)), coin="ETH")
    *bands, solid, dashed, _ = curves_chart(result).data
    assert [band.fill for band in bands] == ["toself"] * 2
    assert (solid.x, solid.y, solid.line.dash) == ((0, 1, 2, 2.5), (0, 2, 8, 8), None)
    assert (dashed.x[0], dashed.x[-1], dashed.line.dash) == (2.5, 24, "dash")
    assert dashed.y[-1] == result.table["predicted"][0]
    assert "&lt;b&gt;Ethereum" in solid.name


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 30), st.integers(1, 6)), min_size=1))
def test_later_posts_change_no_earlier_ranking(tmp_path_factory, add_rows, bursts):
    store, at = Store(tmp_path_factory.mktemp("later")), DAY + timedelta(hours=15, minutes=2)
    rows = [posts(f"https://n.example/{n}", size, hour=hour) for n, hour, size in bursts]
    rows = pl.DataFrame(
        [row for burst in [posts("https://n.example/0", 2), *rows] for row in burst]
    )
    add_rows(store, rows.filter(pl.col("published_at") <= at))
    before = top_stories(Tape(store, at))
    add_rows(store, [*rows.to_dicts(), *posts("https://n.example/0", 9, hour=16)])
    after = top_stories(Tape(store, at))
    assert_frame_equal(before.table, after.table)
    assert_frame_equal(before.curves, after.curves)


def test_news_leads_the_2017_tweets_and_spam_does_not(data, store):
    path = data / "posts" / "tweets-with-links-2017-02-28.csv.gz"
    import_file(store, path, ImportOptions(model="vader"))
    (commonest,) = top_stories(Tape(store), by="mentions", limit=1).table.to_dicts()
    assert (commonest["mentions"], commonest["authors"]) == (219, 1)
    for by in ("discounted", "forecast"):
        table = top_stories(Tape(store), by=by).table
        assert table["publisher"][0] == "bloomberg.com"
        assert table["top_ten_chance"][0] > 0.8
        assert commonest["id"] not in table["id"]
