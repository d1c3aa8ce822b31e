import subprocess
import sys
import time

import pytest

from crowdtape.errors import InputError
from crowdtape.web.pages import PAGES, PANELS
from crowdtape.web.server import Dashboard

TOKEN = "sixteen-letters-long"


def ranking(client, **query):
    rows = client.get("/api/stories", params=query).json()["stories"]
    return [(row["publisher"], row["authors"]) for row in rows]


def test_stories_are_ranked_filtered_and_paged(shared, serve):
    with serve(shared) as client:
        assert ranking(client) == [("big.example", 9), ("nasty.example", 5), ("small.example", 2)]
        assert ranking(client, search="kenya") == [("small.example", 2)]
        assert ranking(client, coin="eth") == [("big.example", 9)]
        second = client.get("/api/stories", params={"limit": 1, "offset": 1}).json()
        assert [row["rank"] for row in second["stories"]] == [2]
        assert (second["previous_offset"], second["next_offset"]) == (0, 2)


def test_a_past_moment_shows_what_was_known_then(shared, serve, share):
    then = {"as_of": "2024-03-05T13:02+01:00"}
    with serve(shared) as client:
        before = client.get("/api/stories", params=then).json()
        assert [row["authors"] for row in before["stories"]] == [3, 3, 2]
        share("https://small.example/a", 20, after=30)
        assert ranking(client)[0] == ("small.example", 22)
        assert client.get("/api/stories", params=then).json() == before


def test_a_story_opens_to_its_posts(shared, serve):
    with serve(shared) as client:
        last = client.get("/api/stories").json()["stories"][-1]
        found = client.get("/api/story", params={"id": last["id"]}).json()
        assert [post["author"] for post in found["posts"]] == ["user1201", "user1200"]
        assert client.get("/api/story", params={"id": "none"}).status_code == 404


def test_an_empty_store_says_what_to_do_and_stays_empty(store, serve):
    with serve(store) as client:
        assert client.get("/api/health").json()["ok"]
        for panel in PANELS:
            reply = client.get(f"/api/{panel.name}", params={"id": "x"})
            assert reply.status_code in (200, 404), panel.name
        for page in (page for page in PAGES if page.listed):
            assert "<code>crowdtape " in client.get(page.path).text, page.path
    assert not store.exists


def test_openapi_describes_every_panel(store, serve):
    with serve(store) as client:
        paths = client.get("/openapi.json").json()["paths"]
    assert all(paths[f"/api/{panel.name}"]["get"]["description"] for panel in PANELS)


@pytest.mark.parametrize("query", ["as_of=someday", "limit=0", "by=luck", "search=" + "x" * 201])
def test_a_wrong_address_is_named(store, serve, query):
    with serve(store) as client:
        assert client.get(f"/api/stories?{query}").status_code == 422
        page = client.get(f"/?{query}")
    assert page.status_code == 400
    assert f"The address is wrong. {query.split('=')[0]}" in page.text


def test_an_unchanged_page_is_not_sent_again(shared, serve, share):
    with serve(shared) as client:
        client.get("/api/stories"), client.get("/api/sources")
        seen = {"If-None-Match": client.get("/").headers["etag"]}
        assert client.get("/", headers=seen).status_code == 304
        share("https://new.example/a", 1)
        client.get("/api/stories")
        assert client.get("/", headers=seen).status_code == 200


def test_only_this_machines_names_are_served(store, serve):
    with serve(store) as client:
        statuses = [
            client.get("/api/health", headers={"Host": host}).status_code
            for host in ("localhost:1", "[::1]:1", "other.example", "localhost.other.example")
        ]
    assert statuses == [200, 200, 400, 400]


def test_other_sites_and_large_bodies_change_nothing(store, serve):
    change = {"id": "trading", "name": "dealing"}
    with serve(store) as client:
        for headers in ({"Origin": "https://other.example"}, {"Sec-Fetch-Site": "cross-site"}):
            reply = client.post("/api/frames/rename", json=change, headers=headers)
            assert reply.status_code == 403
        assert client.post("/api/frames/rename", content=b" " * 70_000).status_code == 413
        assert not store.exists
        assert client.post("/api/frames/rename", json=change).status_code == 200


def test_a_token_is_needed_once_it_is_set(store, serve, monkeypatch):
    monkeypatch.setenv("CROWDTAPE_TOKEN", TOKEN)
    with serve(store) as client:
        assert client.get("/api/health").status_code == 401
        assert client.get("/api/health?token=wrong").status_code == 401
        bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "desk.example"}
        assert client.get("/api/health", headers=bearer).status_code == 200
        assert client.get(f"/?coin=BTC&token={TOKEN}").headers["location"] == "/?coin=BTC"
        assert client.get("/api/health").status_code == 200


def test_it_refuses_to_listen_widely_without_a_token(store):
    with pytest.raises(InputError, match="CROWDTAPE_TOKEN"):
        Dashboard(store, host="0.0.0.0", port=0)


def test_a_taken_port_is_named(store, serve):
    with serve(store) as client, pytest.raises(InputError, match="another --port"):
        Dashboard(store, host="127.0.0.1", port=client.base_url.port)


def test_the_dashboard_reads_while_another_process_imports(store, serve, tmp_path):
    for part in range(6):
        rows = (
            f"{part}-{each},2024-03-05T1{part}:00,u{each},https://a.example/b" for each in range(50)
        )
        (tmp_path / f"{part}.csv").write_text("\n".join(["id,time,author,text", *rows]))
    command = [sys.executable, "-m", "crowdtape", "import", *sorted(tmp_path.glob("*.csv"))]
    counts = []
    with serve(store) as client, subprocess.Popen([*command, "--model", "vader"]) as importing:
        while importing.poll() is None:
            counts += [row["mentions"] for row in client.get("/api/stories").json()["stories"]]
            time.sleep(0.05)
        counts.append(client.get("/api/stories").json()["stories"][0]["mentions"])
    assert (importing.returncode, counts[-1]) == (0, 300)
    assert counts == sorted(counts)
