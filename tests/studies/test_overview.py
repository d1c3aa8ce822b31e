from datetime import UTC, datetime, timedelta

from crowdtape.studies.overview import overview
from crowdtape.studies.tape import Tape

START = datetime(2024, 1, 1, tzinfo=UTC)


def test_an_archive_opens_at_its_end_and_an_unheard_day_is_not_zero(store, add_rows):
    days = [START + timedelta(days=each) for each in range(30)]
    add_rows(store, {"time": days, "close": range(100, 130)}, kind="candles", coin="BTC")
    said = {days[-4]: "Bitcoin is great", days[-2]: "Nothing on any coin", days[-1]: "Bitcoin"}
    posts = [{"time": day + timedelta(hours=9), "text": text} for day, text in said.items()]
    add_rows(store, posts, kind="posts")
    table = overview(Tape(store), "btc", days=10).table
    assert table["period_start"][-1] == days[-1]
    assert table["social_volume"].tail(4).to_list() == [1, None, 0, 1]
