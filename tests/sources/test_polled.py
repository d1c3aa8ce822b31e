"""Mastodon, Hacker News, Reddit and Google News."""

import pytest

from crowdtape.formats.rows import Article
from crowdtape.sources.source import (
    BadReplyError,
    RateLimitedError,
    RefusedError,
    Span,
    UnreachableError,
)
from tests.standins.boards import ArcticShift, HackerNews, Mastodon
from tests.standins.server import Answer
from tests.standins.service import DAY, HOUR, MINUTE, NOON, SECOND
from tests.standins.web import GoogleNews

pytestmark = pytest.mark.usefixtures("hurried")
STANDINS = {
    "mastodon": Mastodon,
    "hackernews": HackerNews,
    "reddit": ArcticShift,
    "googlenews": GoogleNews,
}


@pytest.fixture
def board(service, request):
    """The stand-in of the source that is the test's `name`, or else is in the test's own name."""
    given = getattr(request.node, "callspec", None)
    name = given.params["name"] if given else request.node.name.split("_")[1]
    with STANDINS[name](clock=service.clock) as standin:

        def source(own=(), **options):
            options[name] = {"poll_seconds": 0.001, **dict(own)}
            return service.open({name: standin.url}, **{"track": ["BTC"], "terms": []} | options)

        standin.source = source
        yield standin
        assert not standin.refused


def write(board, text, at):
    match board:
        case Mastodon():
            return board.post(text, at=at)
        case HackerNews():
            return board.post(title=f"{text} #bitcoin", at=at)
    return board.post("comments", body=f"{text} #bitcoin", at=at)


POSTS = pytest.mark.parametrize("name", ["mastodon", "hackernews", "reddit"])


@POSTS
def test_a_backfill_pages_through_everything_and_resumes(service, board, name):
    span = Span(NOON - 3 * DAY, NOON - HOUR)
    times = [
        span.start,
        span.end - SECOND,
        *(NOON - 2 * DAY + n // 7 * SECOND for n in range(1100)),
    ]
    for n, at in enumerate([*times, span.start - SECOND, span.end]):
        write(board, str(n), at)
    service.backfill(board.source(), span, until=lambda: True)
    service.backfill(board.source(), span)
    assert sorted(service.texts) == sorted(f"{n} #bitcoin" for n in range(len(times)))
    assert service.covered == [span]
    assert service.column("posts", "known_at") == service.column("posts", "published_at")


@POSTS
def test_following_misses_nothing_in_an_outage_and_repeats_nothing_between_polls(
    service, board, name
):
    source = board.source()
    write(board, "first", NOON - MINUTE)
    service.follow(source, until=lambda: len(service.deliveries) == 3)
    assert service.texts == ["first #bitcoin"]
    board.faults = [Answer("<html>Bad gateway</html>", 502)]
    with pytest.raises(UnreachableError):
        service.follow(source)
    service.clock.now += 2 * DAY
    for hours in range(1, 48):
        write(board, str(hours), NOON + hours * HOUR)
    write(board, "late", NOON - 2 * MINUTE)
    service.follow(source, until=lambda: "47 #bitcoin" in service.texts)
    assert len(set(service.texts)) == 49
    assert len(service.covered) == 1
    assert service.column("posts", "known_at")[-1] == NOON + 2 * DAY


@pytest.mark.parametrize("name", STANDINS)
def test_a_page_of_html_or_a_limit_is_an_error_and_no_coverage(service, board, name):
    board.faults = [Answer("<html>Hello</html>"), Answer({}), Answer("", 429, {"Retry-After": 30})]
    for error in (BadReplyError, BadReplyError, RateLimitedError):
        with pytest.raises(error) as raised:
            service.follow(board.source())
    assert raised.value.wait(1) == 30
    assert not service.deliveries


@pytest.mark.parametrize("name", ["mastodon", "hackernews"])
def test_a_deleted_post_is_noticed_within_half_a_day(service, board, name):
    def twenty_minutes_pass():
        service.clock.now += 20 * MINUTE

    board.calls = 10_000
    posts = [write(board, str(n), NOON - 3 * DAY + n * MINUTE) for n in range(3)]
    service.backfill(source := board.source(), Span(NOON - 4 * DAY, NOON))
    ids = service.column("posts", "id")
    (board.statuses if name == "mastodon" else board.hits).remove(posts[0])
    posts[1].update(
        {"tags": [{"name": ""}], "_tags": []}
    )  # Hidden from the search, but still there.
    service.follow(
        source, until=lambda: service.clock() > NOON + 12 * HOUR, each=twenty_minutes_pass
    )
    assert set(service.deleted) == {ids[0]}


def test_mastodon_waits_for_its_limit_to_reset(service, board):
    board.calls, board.window = 3, 0.2
    for n in range(200):
        board.post(str(n), at=NOON - n * SECOND)
    service.follow(board.source())
    assert len(service.texts) == 200


def test_mastodon_keeps_a_status_that_arrives_late_and_reads_past_it(service, board):
    for n in range(50):
        board.post(str(n), at=NOON - n * SECOND)
    board.post("late", at=NOON - 5 * HOUR, arrived=NOON - 38.5 * SECOND)
    service.follow(board.source())
    assert len(service.texts) == 51


def test_mastodon_reads_links_and_followed_accounts(service, board):
    board.post('<a href="https://news.example/a?b=1&amp;c=2">news.example/a…</a>')
    board.post("good morning", tag="", by="desk"), board.post("good night", tag="")
    accounts = [
        {"network": "mastodon", "handle": "@desk@home.example", "type": "media"},
        {"network": "mastodon", "handle": "nobody@home.example"},
    ]
    service.follow(board.source(accounts=accounts))
    assert service.rows("posts").select("account_type", "links").rows() == [
        ("media", None),
        (None, "https://news.example/a?b=1&c=2"),
    ]
    assert "nobody@home.example" in service.troubles[0]


def test_mastodon_tells_a_closed_timeline_from_a_quiet_one(service, board):
    service.follow(board.source())
    assert service.covered
    board.closed = True
    with pytest.raises(RefusedError, match="hides its hashtags"):
        service.follow(board.source())
    board.faults = [Answer({"error": "This method requires an authenticated user"}, 422)]
    with pytest.raises(RefusedError, match="public timelines"):
        service.follow(board.source())


def test_hackernews_matches_are_checked_and_known_articles_count(service, board):
    at = NOON - MINUTE
    board.post(comment_text="Bitcoin &amp; <i>gold</i>", at=at)
    board.post(comment_text="A btcx is something else", at=at)
    board.post(title="Untitled", url="https://www.news.example/a?utm_source=hn", at=at)
    board.post(title="Cats", url="https://news.example/cats", at=at)
    source = board.source()
    source.context.articles([Article("https://news.example/a", "A", at)], live=True)
    service.follow(source)
    assert sorted(service.texts) == ["Bitcoin & gold", "Untitled"]


def test_reddit_claims_no_coverage_while_the_archive_is_behind(service, board):
    board.post("posts", title="Moon", selftext="[removed]", author="[deleted]", at=NOON - MINUTE)
    service.follow(source := board.source({"comments": False}))
    assert service.rows("posts").select("text", "author").rows() == [("Moon", None)]
    service.clock.now += 2 * HOUR
    service.follow(source)
    assert service.covered[-1][1] == NOON - MINUTE
    board.post("posts", title="Archived late", at=NOON + 10 * MINUTE)
    service.follow(source)
    assert "Archived late" in service.texts


def test_googlenews_goes_day_by_day_and_placeholder_times_are_known_a_day_later(service, board):
    day = NOON.replace(year=2011, hour=0)
    board.stories = [("Bitcoin begins", day + 20 * HOUR), ("Bitcoin goes on", day + 30 * HOUR)]
    service.backfill(board.source(), Span(day, day + 2 * DAY))
    assert service.rows("articles").select("title", "publisher", "known_at").rows() == [
        ("Bitcoin begins", "The Daily", day + 31 * HOUR),
        ("Bitcoin goes on", "The Daily", day + 55 * HOUR),
    ]
    assert board.requests[0].query["q"] == '"bitcoin" after:2011-06-10 before:2011-06-11'


def test_googlenews_follows_by_the_hour(service, board):
    board.stories = [("Bitcoin now", NOON - MINUTE), ("Bitcoin then", NOON - 2 * HOUR)]
    service.follow(board.source())
    assert service.rows("articles").select("title", "known_at").rows() == [("Bitcoin now", NOON)]
