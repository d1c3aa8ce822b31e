from datetime import UTC, datetime

import polars as pl

from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions
from crowdtape.records import LINKS, RESOLVED
from crowdtape.studies import exports
from crowdtape.studies.articles import linked_articles
from crowdtape.studies.tape import Tape

NOON = "2022-05-01 12:30"


def post(number, time, text, **more):
    row = {"id": str(number), "network": "test", "author": f"u{number}", "text": text}
    return {**row, "published_at": f"2022-05-{time}", "repost_of": None, **more}


def mentions(store, as_of=None):
    return dict(exports.articles(Tape(store).at(as_of)).select("url", "mentions").rows())


def test_pages_merge_on_host_path_title_and_time(store, add_rows):
    pages = [
        ("https://n.example/a?x=1", "Same", NOON),
        ("https://n.example/a?x=2", "Same", NOON),
        ("https://n.example/a?x=3", "Another title", NOON),
        ("https://n.example/a?x=4", "Same", "2022-05-01 12:31"),
        ("https://n.example/b?x=5", "Same", NOON),
    ]
    add_rows(store, pl.DataFrame(pages, ["url", "title", "published_at"], orient="row"))
    both = post(9, "01 14:00", f"{pages[0][0]} {pages[1][0]}")
    add_rows(store, [*(post(n, "01 13:00", page[0]) for n, page in enumerate(pages)), both])
    counts = mentions(store)
    assert sorted(counts.values()) == [1, 1, 1, 3]
    assert max(counts, key=counts.get) in (pages[0][0], pages[1][0])


def test_unfetched_links_merge_only_on_equal_addresses(store, add_rows):
    urls = ["http://n.example/a?x=1", "https://www.n.example/a?x=1&utm_id=2", "http://n.example/a"]
    add_rows(store, [post(n, f"01 1{n}:00", f"Bitcoin {url}") for n, url in enumerate(urls)])
    first, second = exports.articles(Tape(store)).to_dicts()
    assert (first["mentions"], second["mentions"]) == (2, 1)
    assert first["published_at"] == datetime(2022, 5, 1, 10, tzinfo=UTC)
    assert (first["title"], first["publisher"], first["coins"]) == (None, "n.example", ["BTC"])
    assert first["timed_from_mention"]


def test_a_repost_counts_once_it_is_known(store, add_rows):
    add_rows(store, [post(2, "01 15:00", None, repost_of="1"), post(3, "01 16:00", "no link")])
    add_rows(store, [post(1, "01 13:00", "https://n.example/a")])
    assert mentions(store) == {"https://n.example/a": 2}
    assert mentions(store, "2022-05-01 14:59") == {"https://n.example/a": 1}


def test_a_page_known_later_does_not_change_the_past(store, add_rows):
    add_rows(store, [post(1, "01 13:00", "https://n.example/a")])
    add_rows(store, [{"url": "https://n.example/a", "title": "Late", "date": "2022-05-01"}])
    then, now = (exports.articles(Tape(store).at(at)) for at in ("2022-05-01 23:59", None))
    assert then.select("title", "timed_from_mention").rows() == [(None, True)]
    assert now.select("title", "timed_from_mention").rows() == [("Late", False)]


def test_an_old_link_shared_again_keeps_its_time(store, add_rows):
    add_rows(
        store,
        [post(1, "01 13:00", "http://n.example/a"), post(2, "20 13:00", "http://n.example/a")],
    )
    linked = linked_articles(Tape(store), start=datetime(2022, 5, 19, tzinfo=UTC))
    assert linked.articles["published_at"].dt.day().to_list() == [1]
    assert linked.mentions["post_id"].to_list() == ["test:2"]


def test_a_window_sees_the_old_posts_short_links_and_twins_behind_its_mentions(store, add_rows):
    twin = {"title": "Same", "published_at": NOON}
    add_rows(store, [twin | {"url": f"https://n.example/twin?x={n}"} for n in (1, 2)])
    urls = ["reposted", "short", "long", "twin?x=1", "twin?x=2"]
    days = ["01", "02", "20", "20", "20"]
    rows = [
        post(n + 1, f"{days[n]} 13:00", f"https://n.example/{url}") for n, url in enumerate(urls)
    ]
    add_rows(store, [post(9, "20 14:00", None, repost_of="1"), *rows])
    short, long = store.scan(LINKS).sort("post_id").collect()[1:3].to_dicts()
    store.append(RESOLVED, pl.DataFrame([long | {"link_id": short["article_id"]}]))
    whole = linked_articles(Tape(store))
    window = linked_articles(Tape(store), start=datetime(2022, 5, 19, tzinfo=UTC))
    assert window.articles["published_at"].dt.day().to_list() == [1, 1, 2]
    assert window.articles.drop("coins").equals(whole.articles.drop("coins"))
    assert window.mentions.equals(whole.mentions[2:])


def test_the_2017_tweets_give_articles(store, data):
    path = data / "posts/tweets-with-links-2017-02-28.csv.gz"
    import_file(store, path, ImportOptions(model="vader"))
    top = exports.articles(Tape(store)).sort("mentions").row(-1, named=True)
    texts = pl.read_csv(path, infer_schema=False)["text"]
    assert top["mentions"] == texts.str.contains(top["url"], literal=True).sum() > 100
    assert not exports.links(Tape(store)).collect()["url"].str.contains("pic.twitter").any()
