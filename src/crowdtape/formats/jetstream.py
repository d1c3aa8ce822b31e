"""Bluesky: frames of Jetstream v1 and v2, and the AppView's feeds."""

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from crowdtape.formats.loose import count, dig, items, joined, moment, words
from crowdtape.formats.rows import Post

NETWORK = "bluesky"
POST, REPOST = COLLECTIONS = ("app.bsky.feed.post", "app.bsky.feed.repost")
GONE = ("deleted", "takendown")
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LONGEST_DELAY = timedelta(days=1)


class Event(NamedTuple):
    """One frame. At most one of the last three is set; a like or a follow sets none."""

    seq: int | None
    """Its place in one host's stream; v2 only."""
    at: datetime
    """When Jetstream saw it."""
    post: Post | None = None
    deleted_post: str | None = None
    """The `id` of a post or repost."""
    deleted_account: str | None = None
    """The `author` of posts: a DID."""


def read_event(frame: Any) -> Event | None:
    """The event in a decoded frame of either version; None for a notice or anything else."""
    body = dig(frame, "payload") or frame
    did, at = words(body, "did"), moment(body, "time") or _from_micros(count(body, "time_us"))
    if not did or not at:
        return None
    seq, commit = count(body, "seq"), body.get("commit", body)
    collection = words(commit, "collection")
    if collection not in COLLECTIONS:
        gone = words(body, "account", "status") in GONE and not dig(body, "account", "active")
        return Event(seq, at, deleted_account=did if gone else None)
    uri = f"at://{did}/{collection}/{commit.get('rkey')}"
    match commit.get("operation"):
        case "create":
            return Event(seq, at, _post(uri, did, commit.get("record"), at))
        case "delete":
            return Event(seq, at, deleted_post=_id(uri))
    return Event(seq, at)


def read_author_feed(page: Any) -> list[Post]:
    """The account's own posts and reposts on a decoded page of `getAuthorFeed`."""
    return [post for item in items(page, "feed") if (post := _feed_item(item))]


def _feed_item(item: Any) -> Post | None:
    view, reason = dig(item, "post"), dig(item, "reason")
    if dig(reason, "by"):  # A repost.
        view = {**reason, "author": reason["by"], "record": {"subject": view}}
    uri, did, at = words(view, "uri"), words(view, "author", "did"), moment(view, "indexedAt")
    post = _post(uri, did, view.get("record"), at) if uri and did and at else None
    return post and post._replace(
        likes=count(view, "likeCount"),
        reposts=count(view, "repostCount"),
        replies=count(view, "replyCount"),
    )


def _post(uri: str, did: str, record: Any, at: datetime) -> Post | None:
    """The author's own time stands only if it lies within the day before the network saw it."""
    claimed = moment(record, "createdAt")
    published = claimed if claimed and at - LONGEST_DELAY <= claimed <= at else at
    id_ = f"{NETWORK}:{uri}"
    if f"/{REPOST}/" in uri:
        original = _id(words(record, "subject", "uri"))
        repost = Post(id_, NETWORK, published, did, None, repost_of=original, witnessed_at=at)
        return repost if original else None
    if not isinstance(record, dict):
        return None
    embed = record.get("embed")
    card = dig(embed, "external") or dig(embed, "media", "external")
    linked = [feature for facet in items(record, "facets") for feature in items(facet, "features")]
    return Post(
        id_,
        NETWORK,
        published,
        did,
        text=words(record, "text") or words(card, "title"),
        links=joined(words(link, "uri") for link in (*linked, card)),
        card=joined((words(card, "title"), words(card, "description")), "\n") or None,
        quote_of=_id(words(embed, "record", "uri") or words(embed, "record", "record", "uri")),
        witnessed_at=at,
    )


def _id(uri: str | None) -> str | None:
    return uri and f"{NETWORK}:{uri}"


def _from_micros(micros: int | None) -> datetime | None:
    return EPOCH + timedelta(microseconds=micros) if micros and 0 < micros < 10**16 else None
