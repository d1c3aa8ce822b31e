from datetime import UTC, datetime, timedelta

import pytest

from crowdtape.errors import NotEnoughDataError
from crowdtape.studies.attention import attention
from crowdtape.studies.tape import Tape

NOW = datetime(2024, 3, 5, 12, tzinfo=UTC)


def posts(network, counts):
    """That many posts on Bitcoin in the hour before noon, today first."""
    return [
        {"id": f"{ago}-{each}", "network": network, "text": "bitcoin"}
        | {"published_at": NOW - timedelta(days=ago, minutes=30)}
        for ago, count in enumerate(counts)
        for each in range(count)
    ]


def test_surprise_is_the_excess_in_standard_deviations(store, add_rows):
    add_rows(store, posts("old", [16, 1, 4, 7]), kind="posts")
    (row,) = attention(Tape(store, NOW)).table.to_dicts()
    assert (row["coin"], row["posts"], row["usual"], row["unusual"]) == ("BTC", 16, 4, True)
    assert row["surprise"] == pytest.approx((16 - 4) / (9 + 1) ** 0.5)


def test_a_new_network_is_no_spike(store, add_rows):
    add_rows(store, posts("new", [500, 1]), kind="posts")
    with pytest.raises(NotEnoughDataError, match="3 earlier days"):
        attention(Tape(store, NOW))
    add_rows(store, posts("old", [4, 4, 4, 4]), kind="posts")
    found = attention(Tape(store, NOW))
    assert (found.networks, found.table["posts", "unusual"].row(0)) == (["old"], (4, False))
