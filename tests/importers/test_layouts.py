"""Each layout of posts and articles, recognised with no options."""

import json

import pytest

from crowdtape.errors import InputError
from crowdtape.records import ARTICLES, COVERAGE, LINKS, POSTS
from tests.importers.samples import DAY, EPOCH, HOUR, NOON, as_csv, as_lines, tweet_id, utc

ID, FIRST = tweet_id(NOON, 12_345), tweet_id(NOON - DAY)
TEXT, LINK = 'Bitcoin is "up"; good, no?', "https://news.example/story"
STATUS = f"https://twitter.com/ann/status/{ID}"
V1 = {
    "created_at": "Sun Mar 14 12:30:45 +0000 2021",
    "id": ID,
    "id_str": str(ID),
    "user": {"screen_name": "ann"},
    "favorite_count": 7,
    "text": TEXT,
    "entities": {"urls": [{"expanded_url": LINK}]},
}
V2 = {
    "id": str(ID),
    "created_at": "2021-03-14T12:30:45.000Z",
    "author_id": "9",
    "text": TEXT,
    "public_metrics": {"like_count": 7},
    "entities": {"urls": [{"expanded_url": LINK}]},
}
ANN = {"id": "9", "username": "ann"}
SNSCRAPE = {
    "url": STATUS,
    "date": "2021-03-14T12:30:45+00:00",
    "rawContent": TEXT,
    "renderedContent": "cut",
    "id": ID,
    "user": {"username": "ann", "id": 9, "rawDescription": "Two\nlines \\o/"},
    "likeCount": 7,
    "conversationId": ID,
    "links": [{"text": "news.example/st…", "url": LINK}],
}
TWINT = {
    "id": ID,
    "conversation_id": ID,
    "created_at": "2021-03-14 18:00:45 IST",
    "date": "2021-03-14",
    "time": "18:00:45",
    "timezone": "+0530",
    "username": "ann",
    "tweet": TEXT,
    "urls": [LINK],
    "likes_count": 7,
    "link": STATUS,
}
TWEETS = {
    "v1 stream": as_lines([V1, {"limit": {"track": 3}}]),
    "v1 list": json.dumps([V1], indent=2),
    "v1 search": json.dumps({"statuses": [V1], "search_metadata": {}}),
    "v1 long": as_lines([V1 | {"text": "cut…", "extended_tweet": V1 | {"full_text": TEXT}}]),
    "v2 pages": as_lines([{"data": [V2], "includes": {"users": [ANN]}}, {"meta": {}}]),
    "v2 stream": as_lines([{"data": V2, "includes": {"users": [ANN]}, "matching_rules": []}]),
    "v2 flattened": as_lines([V2 | {"author": ANN}]),
    "v2 long": as_lines([V2 | {"author": ANN, "text": "cut…", "note_tweet": V2}]),
    "twarc-csv": as_csv(
        [
            {name: V2[name] for name in ("id", "created_at", "text")}
            | {"author.username": "ann", "public_metrics.like_count": 7}
            | {"entities.urls": json.dumps([LINK])}
        ]
    ),
    "snscrape": as_lines([SNSCRAPE]),
    "snscrape through pandas": as_csv([SNSCRAPE]),
    "twint": as_lines([TWINT]),
    "twint as CSV": as_csv([TWINT], delimiter="\t"),
    "twitterscraper": json.dumps(
        [
            {"tweet_id": str(ID), "tweet_url": f"/ann/status/{ID}", "timestamp_epochs": EPOCH}
            | {"timestamp": "2021-03-14T12:30:45", "screen_name": "ann", "username": "Ann Lee"}
            | {"text": TEXT, "likes": 7, "links": [LINK]}
        ]
    ),
}


@pytest.mark.parametrize("layout", TWEETS)
def test_every_export_of_a_tweet_gives_the_same_post(layout, bring, held):
    assert bring(TWEETS[layout], "tweets").rejected == 0
    columns = ("id", "published_at", "known_at", "author", "text", "likes", "coins")
    assert held(POSTS, *columns) == [(f"twitter:{ID}", NOON, NOON, "ann", TEXT, 7, ["BTC"])]
    assert held(LINKS, "url") == [LINK]


def test_getoldtweets_has_local_times_bare_quotes_and_its_author_in_the_link(bring, held):
    header = "username;date;retweets;favorites;text;geo;mentions;hashtags;id;permalink\n"
    bring(f'{header};2021-03-14 13:30;1;7;"{TEXT}";;;;"{ID}";{STATUS}\n')
    assert held(POSTS, "id", "published_at", "author", "text") == [
        (f"twitter:{ID}", NOON, "ann", TEXT)
    ]


@pytest.mark.parametrize(
    "message",
    [
        V1 | {"text": "RT @bob: cut…", "retweeted_status": V1 | {"id_str": str(FIRST)}},
        {
            "data": [
                V2
                | {"text": "RT @bob: cut…", "entities": {}}
                | {"referenced_tweets": [{"type": "retweeted", "id": str(FIRST)}]}
            ],
            "includes": {"tweets": [V2 | {"id": str(FIRST)}]},
        },
        V2
        | {"text": "RT @bob: cut…", "entities": {}}
        | {"referenced_tweets": [V2 | {"type": "retweeted", "id": str(FIRST)}]},
    ],
)
def test_a_retweet_has_its_originals_whole_text(message, bring, held):
    bring(as_lines([message]), "tweets")
    assert held(POSTS, "id", "repost_of", "text") == [(f"twitter:{ID}", f"twitter:{FIRST}", TEXT)]


COMMENT = {"id": "6e1234", "created_utc": EPOCH, "author": "ann", "body": TEXT, "score": 7}
COMMENTS = {
    "Pushshift": as_lines([COMMENT]),
    "Pushshift, times as text": as_lines([COMMENT | {"created_utc": str(EPOCH)}]),
    "Arctic Shift": as_lines(
        [COMMENT | {"name": "t1_6e1234", "_meta": {"retrieved_2nd_on": 1}, "edited": False}]
    ),
    "a listing": json.dumps(
        {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": COMMENT}]}}
    ),
    "PRAW through pandas": as_csv([{"": 0} | COMMENT | {"created_utc": float(EPOCH)}]),
    "Kaggle": as_csv(
        [
            {"title": "Comment", "score": 7, "id": "6e1234", "url": "", "comms_num": 0}
            | {"created": float(EPOCH), "body": TEXT, "timestamp": "2021-03-14 14:30:45"}
        ]
    ),
    "SocialGrep": as_csv(
        [{"type": "comment", "subreddit.name": "bitcoin", "sentiment": -0.9} | COMMENT]
    ),
}


@pytest.mark.parametrize("layout", COMMENTS)
def test_every_export_of_a_comment_gives_the_same_post(layout, bring, held):
    bring(COMMENTS[layout], "reddit")
    assert held(POSTS, "id", "published_at", "text", "likes") == [("reddit:6e1234", NOON, TEXT, 7)]
    assert held(POSTS, "sentiment")[0] > 0


def test_a_submission_is_its_title_and_text_even_far_down_among_comments(bring, held):
    many = [COMMENT | {"id": f"c{number}", "created_utc": EPOCH - 1} for number in range(6000)]
    submission = {"id": "s", "created_utc": EPOCH, "title": "Up", "selftext": "Why?", "url": LINK}
    removed = submission | {"id": "t", "selftext": "[removed]", "author": "[deleted]", "url": None}
    bring(as_lines([*many, submission, removed]), "both.jsonl")
    assert held(POSTS, "text", "author")[-2:] == [("Up\n\nWhy?", None), ("Up", None)]
    assert held(LINKS, "post_id", "url") == [("reddit:s", LINK)]


def test_a_jetstream_recording_gives_posts_known_when_they_were_witnessed(bring, held):
    def event(collection, **record):
        commit = {"operation": "create", "collection": collection, "rkey": "k", "record": record}
        return {"did": "did:plc:ann", "time_us": (EPOCH + 3600) * 10**6, "commit": commit}

    post = event("app.bsky.feed.post", text=TEXT, createdAt=NOON.isoformat())
    result = bring(as_lines([event("app.bsky.feed.like"), post]), "stream.jsonl")
    assert (result.added, result.notices, result.rejected) == (1, 1, 0)
    assert held(POSTS, "network", "published_at", "known_at", "text") == [
        ("bluesky", NOON, NOON + HOUR, TEXT)
    ]


def test_an_unknown_layout_works_by_ordinary_names(bring, held):
    result = bring("Posted At,User Name,Message,Likes\n2021-03-14T12:30:45Z,ann,Hello,1.2K\n")
    assert result.layout == "ordinary column names"
    assert held(POSTS, "published_at", "author", "text", "likes") == [(NOON, "ann", "Hello", 1200)]


def test_other_names_are_asked_for_and_may_reach_into_json(bring, held):
    content = as_lines([{"wann": EPOCH, "was": "Hello", "wer": {"namen": ["ann"]}}])
    with pytest.raises(InputError, match=r"\(wann, was, wer\).*--column published_at=NAME"):
        bring(content)
    with pytest.raises(InputError, match=r"no column 'wo'\. Choose from: wann, was, wer"):
        bring(content, columns={"text": "wo"})
    with pytest.raises(InputError, match="no field of posts named 'colour'"):
        bring(content, kind="posts", columns={"colour": "was"})
    bring(content, columns={"published_at": "wann", "text": "was", "author": "wer.namen[0]"})
    assert held(POSTS, "published_at", "author", "text") == [(NOON, "ann", "Hello")]


ITEM = f"<title>Bitcoin &amp; gold</title><link>{LINK}?utm_source=x</link>"
ARTICLE = {"title": "Bitcoin & gold", "url": LINK}
NEWS = {
    "RSS": f"<rss version='2.0'><channel><item>{ITEM}"
    "<pubDate>Sun, 14 Mar 2021 08:30:45 EDT</pubDate></item></channel></rss>",
    "Atom": "<feed xmlns='http://www.w3.org/2005/Atom'><entry><title>Bitcoin &amp; gold</title>"
    f"<link href='{LINK}'/><published>2021-03-14T12:30:45Z</published></entry></feed>",
    "NewsAPI": json.dumps({"status": "ok", "articles": [ARTICLE | {"publishedAt": str(NOON)}]}),
    "CryptoCompare": json.dumps({"Type": 100, "Data": [ARTICLE | {"published_on": EPOCH}]}),
    "a table": as_csv([{"Date": "14 March 2021", "Time": "12:30:45"} | ARTICLE]),
}


@pytest.mark.parametrize("layout", NEWS)
def test_every_export_of_an_article_gives_the_same_one(layout, bring, held):
    bring(NEWS[layout], "news")
    assert held(ARTICLES, "known_at", "title", "url") == [(NOON, *ARTICLE.values())]


def test_an_articles_id_is_its_address_and_never_the_files_id(bring):
    rows = [
        {"id": 1, "date": NOON, "title": "One", "url": LINK},
        {"id": 2, "date": NOON, "title": "One", "url": f"{LINK}/?utm_medium=feed"},
        {"id": 1, "date": NOON, "title": "Two", "url": f"{LINK}-two"},
    ]
    result = bring(as_csv(rows))
    assert (result.added, result.repeated) == (2, 1)


def test_addresses_without_titles_are_articles(bring):
    assert bring(as_csv([{"date": NOON, "url": LINK}])).kind == "articles"
    assert bring(as_csv([{"date": NOON, "url": LINK, "mood": 3}])).kind == "series"


def test_a_date_or_its_placeholder_is_known_a_day_later(bring, held):
    eight = utc(2021, 3, 15, 8)
    rows = [
        {"date": "2021-03-13", "title": "Dated", "url": LINK},
        {"date": NOON, "title": "Stamped", "url": f"{LINK}2"},
        {"date": eight, "title": "Placed - Outlet", "url": "https://news.google.com/articles/x"},
    ]
    bring(as_csv(rows))
    assert held(ARTICLES, "known_at") == [utc(2021, 3, 14), NOON, eight + DAY]
    assert held(ARTICLES, "title", "publisher")[-1] == ("Placed", "Outlet")


def test_an_import_covers_only_the_days_on_which_it_has_rows(bring, held):
    bring(as_csv([{"date": at, "text": "Hello"} for at in (NOON, NOON + 2 * DAY)]))
    first = utc(2021, 3, 14)
    assert held(COVERAGE, "start", "end") == [
        (first, first + DAY),
        (first + 2 * DAY, first + 3 * DAY),
    ]
