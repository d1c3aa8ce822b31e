from pathlib import Path

import pytest

from crowdtape.errors import InputError
from crowdtape.sources.catalogue import SOURCES, AllOptions, open_sources

DEFAULTS = ["bluesky", "feeds", "gazetteer", "mastodon", "hackernews", "coinbase", "bitstamp"]


def names(service, **given):
    """Sources are only made here, which contacts nothing."""
    return [source.name for source in open_sources(AllOptions(), service, **given)]


def test_the_default_sources_need_no_key_and_only_names_any_other(service):
    assert names(service) == DEFAULTS
    assert names(service, only=["x", "bluesky", "x"]) == ["x", "bluesky"]
    assert names(service, only=SOURCES) == list(SOURCES)


@pytest.mark.parametrize(
    "given",
    [{"only": ["blusky"]}, {"urls": {"blusky": "ws://127.0.0.1"}}, {"urls": {"x": "127.0.0.1:80"}}],
)
def test_a_wrong_name_or_address_is_refused(service, given):
    with pytest.raises(InputError, match=r"Choose from: bluesky|such as http"):
        names(service, **given)


def test_every_source_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "sources.md").read_text(encoding="utf-8")
    assert [name for name in SOURCES if f"`{name}`" not in page] == []
