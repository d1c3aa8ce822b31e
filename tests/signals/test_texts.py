from datetime import UTC, datetime, timedelta
from statistics import stdev

import polars as pl
import pytest

from crowdtape.records import DAY, TIME
from crowdtape.signals.texts import text_signals


def at(hours):
    return datetime(2022, 1, 1, tzinfo=UTC) + timedelta(hours=hours)


def signals(texts, spans, *, late=False):
    """Texts are (published, known, score) and spans (start, end, known), in hours."""
    rows = pl.LazyFrame(
        [(at(published), at(known), score) for published, known, score in texts],
        {"published_at": TIME, "known_at": TIME, "sentiment": pl.Float64},
        orient="row",
    )
    coverage = pl.DataFrame(
        [("source", *map(at, span)) for span in spans],
        {"source": pl.String, "start": TIME, "end": TIME, "known_at": TIME},
        orient="row",
    )
    return text_signals(rows, coverage, span=DAY, neutral_band=0.05, late=late)


def volumes(table):
    return {start.day: volume for start, volume in table.select("period_start", "volume").rows()}


def test_a_day_by_hand():
    scores = [0.8, 0.2, 0.0, -0.4]
    (day,) = signals([(5, 5, score) for score in scores], [(0, 24, 5)]).to_dicts()
    assert day == {
        "period_start": at(0),
        "known_at": at(24),
        "volume": 4,
        "sentiment": 0.15,
        "sentiment_std": pytest.approx(stdev(scores)),
        **{"positive_share": 0.5, "negative_share": 0.25},
        **{"positive_mean": 0.5, "negative_mean": -0.4},
    }


def test_a_quiet_day_is_zero_and_an_unheard_day_is_missing():
    table = signals([(5, 5, 0.1)], [(0, 24, 5), (48, 72, 50)])
    assert volumes(table) == {1: 1, 3: 0}
    assert table["sentiment"].to_list() == [0.1, None]


@pytest.mark.parametrize(("resumed", "expected"), [(13, {1: 1}), (18, {})])
def test_a_long_outage_makes_the_day_missing(resumed, expected):
    assert volumes(signals([(5, 5, 0.1)], [(0, 12, 12), (resumed, 24, 24)])) == expected


def test_overlapping_spans_count_once():
    assert volumes(signals([(5, 5, 0.1)], [(0, 12, 12), (0, 12, 12), (1, 13, 13)])) == {}


def test_catching_up_is_no_spike_and_no_leak():
    texts, spans = [(5, 5, 0.1), (23, 30, 0.9)], [(0, 48, 1)]
    assert volumes(signals(texts, spans)) == {1: 1, 2: 0}
    late = signals(texts, spans, late=True)
    assert volumes(late) == {1: 2, 2: 0}
    assert late["known_at"].to_list() == [at(30), at(48)]


def test_a_placeholder_stamp_counts_on_the_day_it_became_known():
    assert volumes(signals([(8, 32, 0.1)], [(0, 24, 32)])) == {2: 1}


def test_a_bare_date_counts_on_its_own_day():
    assert volumes(signals([(0, 24, 0.1)], [(0, 24, 24)])) == {1: 1}
