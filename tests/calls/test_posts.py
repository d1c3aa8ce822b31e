from datetime import date, timedelta

import polars as pl
import pytest

from crowdtape.calls.posts import Selection, select, thinned
from crowdtape.errors import InputError
from crowdtape.records import DAY
from tests.calls.markets import FIRST, as_stored

HOUR = timedelta(hours=1)


def post(id, **more):
    return {"id": id, "published_at": FIRST, "known_at": FIRST, "text": "bitcoin"} | more


def chosen(rows, *, hindsight=False, **wanted):
    return select(as_stored(rows), Selection(**wanted), hindsight=hindsight).collect()


@pytest.mark.parametrize(
    ("published", "known", "speaks_for"),
    [
        (0, 0, [date(2020, 1, 2)]),  # Not for the day that starts as it is published.
        (23, 23, [date(2020, 1, 2)]),
        (0, 24, [date(2020, 1, 2)]),  # It has only a date.
        (23, 25, [date(2020, 1, 3)]),
        (0, 25, []),
    ],
)
def test_a_post_speaks_for_the_first_day_after_it_was_known(published, known, speaks_for):
    row = post("a", published_at=FIRST + published * HOUR, known_at=FIRST + known * HOUR)
    assert chosen([row])["day"].to_list() == speaks_for


def test_counts_read_late_or_at_no_known_time_are_hindsight():
    times = {"timely": FIRST + DAY, "late": FIRST + DAY + HOUR, "unknown": None}
    rows = [post(id, counts_read_at=at, replies=3, followers=10_000) for id, at in times.items()]
    assert chosen(rows).select("replies", "account_type").rows() == [
        (3, "influencer"),
        (None, None),
        (None, None),
    ]
    assert chosen(rows, min_followers=10_000)["id"].to_list() == ["timely"]
    assert chosen(rows, min_followers=10_000, hindsight=True).height == 3
    assert chosen(rows, min_followers=10_001, hindsight=True).is_empty()


def test_accounts_keywords_and_reposts():
    rows = [
        post("press", account_type="Media", text="On ethics"),
        post("firm", account_type="company", text="We take #ETH"),
        post("echo", account_type="media", repost_of="firm"),
    ]
    assert chosen(rows, account_types=["media"])["id"].to_list() == ["press"]
    assert chosen(rows, keywords=["eth"])["id"].to_list() == ["firm"]


def test_a_busy_day_is_thinned_evenly_and_a_quiet_one_is_kept():
    hours = [*range(12), 24, 25]
    rows = pl.DataFrame({"id": map(str, hours), "published_at": [FIRST + h * HOUR for h in hours]})
    kept = thinned(select(as_stored(rows.with_columns(text="id").reverse()), Selection()), 3)
    assert kept.select("id", "heard").rows() == [
        ("0", 12),
        ("4", 12),
        ("8", 12),
        ("24", 2),
        ("25", 2),
    ]


@pytest.mark.parametrize("wanted", [{"min_followers": -1}, {"keywords": [" "]}])
def test_a_senseless_selection_is_refused(wanted):
    with pytest.raises(InputError, match="Give"):
        Selection(**wanted)
