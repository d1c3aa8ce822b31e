from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def client(store, add_rows, serve):
    """Eight days of posts about charts, and then eight about a ban."""
    rows = [
        {"published_at": datetime(2021, 1, 1, hour, tzinfo=UTC) + timedelta(day)}
        | {"text": f"Bitcoin {'chart breakout' if day < 8 else 'ban'} &lt;script&gt; {day} {hour}"}
        for day in range(16)
        for hour in range(3)
    ]
    add_rows(store, rows, kind="posts")
    with serve(store) as client:
        yield client


def frames(client, panel="frames", **query):
    return {row["id"]: row for row in client.get(f"/api/{panel}", params=query).json()["frames"]}


def test_frames_need_no_fit_and_follow_the_moment(client):
    assert frames(client)["political"]["share"] == 0.5
    assert frames(client, as_of="2021-01-08T12:00")["political"]["share"] == 0
    assert frames(client, days=4)["political"]["size"] == 12
    assert client.get("/api/frames?coin=ETH").status_code == 404


def test_two_periods_are_compared(client):
    assert frames(client, "frames_change")["political"]["change"] == 1
    days = {"before_start": "2021-01-01", "before_end": "2021-01-10", "after_start": "2021-01-11"}
    assert client.get("/api/frames_change", params=days).status_code == 400
    assert (
        frames(client, "frames_change", **days, after_end="2021-02-01")["trading"]["before"] == 0.8
    )


def test_a_new_name_shows_at_once_and_stays_text(client):
    assert frames(client)["trading"]["name"] == "trading"
    change = {"id": "trading", "name": "<i>Charts</i>"}
    foreign = client.post("/api/frames/rename", json=change, headers={"Origin": "http://a.example"})
    assert (foreign.status_code, frames(client)["trading"]["name"]) == (403, "trading")
    assert client.post("/api/frames/rename", json=change).json() == change
    assert frames(client, "frames_change")["trading"]["name"] == change["name"]
    assert frames(client)["trading"]["name"] == change["name"]
    page = client.get("/frames").text
    assert "&lt;i&gt;Charts" in page
    assert "<i>Charts" not in page
    assert "Bitcoin ban &lt;script&gt;" in page
    taken = client.post("/api/frames/rename", json={"id": "political", "name": "Sentiment"})
    assert (taken.status_code, "taken" in taken.json()["detail"]) == (400, True)
