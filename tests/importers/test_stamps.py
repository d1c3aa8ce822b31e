import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.importers.stamps import StampReader
from crowdtape.records import POSTS, REJECTS
from tests.importers.samples import DAY, EPOCH, HOUR, NOON, as_csv, tweet_id, utc


def read(*texts, **options):
    return StampReader(**options).read(pl.Series(texts))["at"].to_list()


SPELLINGS = [
    *(f"{EPOCH}{zeros}" for zeros in ("", ".0", "000", "000000", "000000000")),
    *(f"{EPOCH:,}", f"{EPOCH},0", f"{EPOCH:.9e}", "20210314123045", "20210314T123045Z"),
    *("2021-03-14T12:30:45Z", "2021-03-14 12:30:45.000 UTC", " 2021/03/14 12:30:45 "),
    *("2021-03-14T18:00:45+05:30", "2021-03-14 08:30:45-0400", "2021-03-14 13:30:45+01"),
    *("2021-03-14 08:30:45 EDT", "2021-03-14 13:30:45 CET", "2021-03-14 21:30:45 GMT+9"),
    *("2021-03-14T13:30:45+01:00[Europe/Berlin]", "2021-03-14 12:30:45+00:00"),
    *("Sun Mar 14 12:30:45 +0000 2021", "Sun, 14 Mar 2021 12:30:45 GMT"),
    "Sun Mar 14 2021 13:30:45 GMT+0100 (Central European Standard Time)",
    *("March 14th, 2021 at 12:30:45 PM", "14-Mar-21 12:30:45", "14.03.2021 12:30:45"),
    *("3/14/2021 12:30:45 pm", "12:30:45 PM · Mar 14, 2021", "44269.52135416667"),
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_every_spelling_is_the_same_moment(text):
    assert read(text) == [NOON]


def test_spellings_may_be_mixed_in_one_column():
    assert read(*SPELLINGS, None) == [NOON] * len(SPELLINGS) + [None]


def test_what_is_no_time_is_not_guessed():
    texts = ("soon", "2021-02-30", "2021-03-14 25:00", "13:30 PM 14 Mar 2021", "12:30", "7", "")
    assert read(*texts) == [None] * len(texts)


def test_midnight_and_noon_by_the_twelve_hour_clock():
    assert read("2021-03-14 12:05 AM", "2021-03-14 12:05 PM") == [
        utc(2021, 3, 14, 0, 5),
        utc(2021, 3, 14, 12, 5),
    ]


def test_another_row_or_the_option_settles_day_and_month():
    assert read("01/02/2024", "13/02/2024")[0] == utc(2024, 2, 1)
    assert read("01/02/2024", "02/13/2024")[0] == utc(2024, 1, 2)
    assert read("01/02/2024", date_order="mdy") == [utc(2024, 1, 2)]
    for texts in (["01/02/2024"], ["01/02/2024", "13/02/2024", "02/13/2024"]):
        with pytest.raises(InputError, match=r"01/02/2024.*--date-order"):
            read(*texts)


def test_the_order_of_day_and_month_is_kept_from_batch_to_batch():
    reader = StampReader()
    reader.read(pl.Series(["02/13/2024"]))
    assert reader.read(pl.Series(["03/01/2024"]))["at"][0] == utc(2024, 3, 1)


@pytest.mark.parametrize("zone", ["IST", "CST", "BST"])
def test_a_name_that_several_zones_share_is_asked_about(zone):
    with pytest.raises(InputError, match=f"{zone}.*--timezone"):
        read(f"2021-03-14 18:00:45 {zone}")
    assert read(f"2021-03-14 18:00:45 {zone}", timezone="Asia/Kolkata") == [NOON]


def test_a_given_zone_follows_summer_time_and_yields_to_a_written_one():
    texts = ("2021-01-10 12:00", "2021-07-10 12:00", "2021-10-31 02:30", "2021-03-28 02:30")
    assert read(*texts, "2021-07-10 12:00Z", timezone="Europe/Berlin") == [
        utc(2021, 1, 10, 11),
        utc(2021, 7, 10, 10),
        utc(2021, 10, 31, 1, 30),  # It comes twice, and the later cannot leak.
        None,  # It never came.
        utc(2021, 7, 10, 12),
    ]
    with pytest.raises(InputError, match="'Berlin' is not a time zone"):
        StampReader("Berlin")


def test_no_zone_is_utc_and_the_summary_says_so(bring, held):
    assert bring("date,text\n2021-03-14T12:30:45Z,One\n").notes == []
    assert "read as UTC" in bring("date,text\n2021-03-14 12:30:45,Two\n").notes[0]
    assert held(POSTS, "published_at") == [NOON, NOON]


@pytest.mark.parametrize(
    "content",
    [
        "Time (EDT),text\n2021-03-14 08:30:45,Hello\n",
        "date,time,timezone,text\n2021-03-14,13:30:45,+0100,Hello\n",
    ],
)
def test_a_zone_may_stand_in_the_header_or_in_a_column(content, bring, held):
    bring(content)
    assert held(POSTS, "published_at") == [NOON]


@pytest.mark.parametrize("options", [{}, {"timezone": "America/New_York"}])
@pytest.mark.parametrize("stamp", ["2021-03-14 18:00:45 IST", "2021-03-14 18:00Z", "2021-03-14"])
def test_a_tweets_id_wins_over_any_zone(stamp, options, bring, held):
    bring(as_csv([{"id": tweet_id(NOON), "date": stamp, "text": "Hello"}]), **options)
    assert held(POSTS, "published_at", "known_at", "network") == [(NOON, NOON, "twitter")]


def test_ids_settle_the_zone_and_day_order_of_rows_that_have_none(bring, held):
    at = utc(2021, 2, 1, 12)
    bring(f"id,date,text\n{tweet_id(at)},01/02/2021 13:00,One\n,01/02/2021 14:00,Two\n")
    assert held(POSTS, "published_at") == [at, at + HOUR]


def test_a_long_id_of_another_network_moves_no_time(bring, held):
    bring(as_csv([{"id": tweet_id(NOON + 400 * DAY), "date": NOON, "text": "Hello"}]))
    assert held(POSTS, "published_at", "network") == [(NOON, None)]


def test_impossible_times_are_set_aside_with_their_reasons(bring, held):
    stamps = (NOON, "", "yesterday", "1970-01-01T00:00Z", "2999-01-01")
    result = bring(as_csv([{"date": stamp, "text": "Hello"} for stamp in stamps]))
    assert (result.added, result.rejected) == (1, 4)
    assert dict(held(REJECTS, "reason", "row")) == {
        "it has no time": '{"date":null,"text":"Hello"}',
        "its time cannot be read": '{"date":"yesterday","text":"Hello"}',
        "its time is before 1995": '{"date":"1970-01-01T00:00Z","text":"Hello"}',
        "its time is in the future": '{"date":"2999-01-01","text":"Hello"}',
    }
