import json

import polars as pl
import pytest

from crowdtape.records import POSTS
from crowdtape.studies.tape import Tape
from tests.importers.samples import HOUR, NOON, as_csv, as_lines, as_workbook, comments, tweet_id

TIMES = [NOON + number * HOUR for number in range(8)]
TWEETS = [{"id": tweet_id(at, 12_345), "date": str(at), "text": f"At {at:%H}"} for at in TIMES]
IDS = [f"twitter:{tweet['id']}" for tweet in TWEETS]
NAMELESS = {"id": None, "date": str(NOON + 9 * HOUR), "text": "No id"}


@pytest.mark.parametrize("save", [as_csv, as_lines, json.dumps])
def test_long_ids_keep_every_digit_beside_a_missing_one(save, bring, held):
    bring(save([*TWEETS, NAMELESS]))
    assert held(POSTS, "id")[:-1] == IDS


@pytest.mark.parametrize("form", ["'{}", '="{}"', " {} "])
def test_marks_that_keep_an_id_text_in_a_spreadsheet_are_no_part_of_it(form, bring, held):
    bring(as_csv([tweet | {"id": form.format(tweet["id"])} for tweet in TWEETS]))
    assert held(POSTS, "id") == IDS


@pytest.mark.parametrize(
    "rounded", ["{:.2E}".format, float, "{:.1f}".format, lambda id_: round(id_, -4)]
)
def test_rounded_ids_are_not_trusted_and_merge_no_posts(rounded, bring, held):
    twin = TWEETS[0] | {"id": TWEETS[0]["id"] + 1, "text": "Another"}
    result = bring(as_csv([tweet | {"id": rounded(tweet["id"])} for tweet in [*TWEETS, twin]]))
    assert "ids were rounded" in result.notes[0]
    assert held(POSTS, "published_at") == [NOON, *TIMES]
    assert not any(id_.startswith("twitter:") for id_ in held(POSTS, "id"))


def test_a_workbooks_ids_are_whole_as_text_and_not_trusted_as_numbers(bring, held):
    def book(cell):
        rows = ([cell(tweet["id"]), tweet["date"], tweet["text"]] for tweet in TWEETS)
        return as_workbook(Sheet1=[list(TWEETS[0]), *rows])

    bring(book(str), "text.xlsx")
    assert held(POSTS, "id") == IDS
    assert "ids were rounded" in bring(book(float), "numbers.xlsx").notes[0]


def test_a_permalink_gives_back_a_rounded_id(bring, held):
    link = "https://x.com/ann/status/{id}".format
    bring(as_csv([tweet | {"id": "1.37E+18", "permalink": link(**tweet)} for tweet in TWEETS]))
    assert held(POSTS, "id") == IDS


def test_overlapping_exports_without_ids_do_not_double(bring):
    rows = [{"date": at, "user": "ann", "text": f"Café\nat {at:%H}"} for at in TIMES]
    bring(as_csv(rows[:5]))
    resaved = [
        {"Text": f"Cafe\u0301\r\nat {at:%H}", "Author": "ann", "Time": int(at.timestamp())}
        for at in TIMES[3:]
    ]
    result = bring(as_csv(resaved, delimiter=";"), "resaved.csv")
    assert (result.added, result.repeated) == (3, 2)


def test_a_made_id_is_the_same_in_every_release(bring, held):
    bring(as_csv([{"date": NOON, "user": "ann", "text": "Hello"}]))
    assert held(POSTS, "id") == ["7394005111494a3210cb"]


def test_row_numbers_of_two_files_are_not_one_post(bring):
    bring(as_csv([{"id": 1, "date": NOON, "text": "One"}]))
    assert bring(as_csv([{"id": 1, "date": NOON + HOUR, "text": "Two"}])).added == 1


def test_one_id_for_two_posts_sets_the_second_aside(bring):
    first, second = comments([1, 2])
    result = bring(as_lines([first, first, second | {"id": first["id"]}]))
    assert (result.added, result.repeated) == (1, 1)
    assert result.reasons == {"an earlier row has this id, but another time and text": 1}


def test_a_coin_tags_every_text_even_those_already_stored(bring, store):
    bring(as_lines(comments([1, 2])))
    bring(as_lines(comments([2, 3])), coin="doge")
    coins = Tape(store).posts().sort("id").select(pl.col("coins").list.join(" ")).collect()
    assert coins.to_series().to_list() == ["BTC", "BTC DOGE", "BTC DOGE"]
