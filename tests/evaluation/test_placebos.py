import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from crowdtape.evaluation.placebos import shift_text


def daily(days, *, before=0, after=0):
    text = [None] * before + list(range(days)) + [None] * after
    return pl.DataFrame({"text": pl.Series(text, dtype=pl.Int64)}).with_row_index("close")


def test_text_is_delayed_and_wraps_round_while_prices_stay():
    [placebo] = shift_text(daily(28, before=2, after=1), ["text"], count=5)
    assert placebo["text"].to_list() == [None, None, *range(14, 28), *range(14), None]
    assert placebo["close"].to_list() == list(range(31))


def test_too_little_text_gives_no_placebo():
    assert shift_text(daily(27), ["text"], count=5) == []
    assert shift_text(daily(0, before=100), ["text"], count=5) == []
    assert shift_text(daily(100), [], count=5) == []


@given(days=st.integers(28, 900), count=st.integers(1, 20))
def test_placebos_differ_and_keep_weekdays_but_never_come_near_their_own_day(days, count):
    real = daily(days)
    placebos = shift_text(real, ["text"], count=count)
    assert 1 <= len({placebo["text"][0] for placebo in placebos}) == len(placebos) <= count
    for placebo in placebos:
        moved = placebo["text"] - real["text"]
        assert (moved % 7 == 0).all()
        assert moved.abs().min() >= 14


def test_each_source_stays_within_its_own_days_and_its_columns_move_together():
    news, social = daily(200, after=100)["text"], daily(60, before=240)["text"]
    real = pl.DataFrame({"news_volume": news, "news_sentiment": -news, "social_volume": social})
    placebos = shift_text(real, real.columns, count=5)
    assert len(placebos) == 5
    for placebo in placebos:
        assert placebo.select(pl.all().is_null()).equals(real.select(pl.all().is_null()))
        assert (placebo["news_volume"] == -placebo["news_sentiment"]).all()
        assert (placebo["social_volume"] != social).all()
