import gzip
import json
import re
import tarfile
from datetime import UTC, datetime
from difflib import SequenceMatcher

import pytest

from crowdtape.formats.pages import read_page
from crowdtape.importers.files import zstd


@pytest.fixture(scope="module")
def pages(data):
    """Each real page as we read it, beside the values that the Fundus project expects."""
    with (
        zstd.open(data / "pages" / "fundus-us-uk.tar.zst") as packed,
        tarfile.open(fileobj=packed, mode="r|") as tar,
    ):
        files = {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}
    pairs = []
    for name in [name for name in files if name.endswith(".json")]:
        copies = sorted(other for other in files if other.startswith(f"{name[:-5]}_"))
        for copy, (_, expected) in zip(
            copies, sorted(json.loads(files[name]).items()), strict=True
        ):
            page = read_page(gzip.decompress(files[copy]), "https://news.example/")
            pairs.append((page.article, expected))
    return pairs


def letters(title):
    return re.sub(r"\W+", " ", title).strip().lower()


def test_real_titles_and_dates(pages):
    """Run with -s to see the counts."""
    titles = [(letters(ours.title), letters(theirs["title"])) for ours, theirs in pages]
    times = [(ours.published_at, datetime.fromisoformat(e["publishing_date"])) for ours, e in pages]
    counts = {
        "same title": sum(ours == theirs for ours, theirs in titles),
        "title half alike": sum(SequenceMatcher(None, *pair).ratio() >= 0.5 for pair in titles),
        "same day": sum(
            ours.astimezone(at.tzinfo or UTC).date() == at.date() for ours, at in times
        ),
        "same minute": sum(abs(ours - at).total_seconds() < 60 for ours, at in times if at.tzinfo),
        "some text": sum(bool(ours.body) for ours, _ in pages),
    }
    print(f"Of {len(pages)}: {counts}")
    floors = {"same title": 44, "title half alike": 50, "same day": 50, "same minute": 47}
    assert len(pages) == counts["some text"] == 53
    assert all(counts[name] >= floor for name, floor in floors.items()), counts


def test_a_time_without_a_zone_is_only_a_date_and_the_sites_name_is_cut():
    html = b"""<html><head><meta property="og:site_name" content="The Daily">
    <meta property="og:title" content="Opinion | Bitcoin - The Daily">
    <meta property="article:published_time" content="2024-03-04T22:00:00">
    <link rel="alternate" type="application/rss+xml" href="/comments/feed">
    <link rel="alternate" type="application/atom+xml" href="/feed"></head>
    <body><p>A</p></body></html>"""
    article, feeds = read_page(html, "https://news.example/a")
    assert article.title == "Opinion | Bitcoin"
    assert (article.published_at, article.date_only) == (datetime(2024, 3, 4, tzinfo=UTC), True)
    assert feeds == ["https://news.example/feed"]
