"""Mastodon: hashtag timelines, and followed accounts."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx
from pydantic import Field

from crowdtape.formats.loose import dig, words
from crowdtape.formats.mastodon import read_status
from crowdtape.formats.rows import Post
from crowdtape.sources.context import Context
from crowdtape.sources.options import Account, Address, Default, Seconds, Words
from crowdtape.sources.polled import RecheckedPosts
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import BadReplyError, RefusedError, SourceError, Span

PAGE = 40
OLD_IN_A_ROW = 3  # One old status proves nothing: those from other servers can arrive late.
CHOOSE_ANOTHER = "Put a server with public timelines first in `servers`."


class Mastodon(RecheckedPosts):
    name, everything = "mastodon", True
    first_backfill = timedelta(days=2)
    began = datetime(2016, 3, 16, tzinfo=UTC)

    class Options(Default):
        """Mastodon's public hashtag timelines."""

        servers: list[Address] = Field(default=["https://mastodon.social"], min_length=1)
        """Servers to ask. The first must answer; each shows what it has seen of the network."""
        tags: list[Words] = Field(default=["crypto", "cryptocurrency"])
        """Hashtags to read, beside the names of the tracked coins and the terms."""
        poll_seconds: Seconds = 60
        """Time between two readings of a timeline."""

    def __init__(self, context: Context) -> None:
        options = context.section(self.Options)
        super().__init__(context, options.poll_seconds)
        self.servers = [server.rstrip("/") for server in options.servers]
        tags = (
            re.sub(r"\W", "", tag) for tag in (*context.keeper.keywords.searches, *options.tags)
        )
        self.tags = list(dict.fromkeys(tag.lower() for tag in tags if tag))
        self.fetcher = context.fetcher(gap=0.1, explain=_explain)
        self.homes = context.fetcher(gap=1, guard=context.guard, patience=120)
        self._ids: dict[str, str] = {}

    async def read(self, span: Span) -> list[Post]:
        """The first server must answer. The others only add to what it has."""
        posts = [post for who in self.context.accounts() for post in await self._by(who, span)]
        posts += await self._tagged(self.servers[0], span)
        for server in self.servers[1:]:
            try:
                posts += await self._tagged(server, span)
            except SourceError as error:
                self.trouble = error
        return posts

    async def is_gone(self, own_id: str) -> bool:
        """Asks the post's own server."""
        activity = {"Accept": "application/activity+json"}
        return (await self.homes.send("GET", own_id, headers=activity)).status in (404, 410)

    async def _tagged(self, server: str, span: Span) -> list[Post]:
        urls = (f"{server}/api/v1/timelines/tag/{tag}" for tag in self.tags)
        posts = [post for url in urls for post in await self._timeline(url, span)]
        if not posts:  # A closed timeline can look like an empty one.
            about = await self.fetcher.get(f"{server}/api/v2/instance", accept=[404])
            access = about.status != 404 and dig(about.json(), "configuration", "timelines_access")
            if (feeds := dig(access, "hashtag_feeds")) and "public" not in str(feeds):
                raise RefusedError(f"{server} hides its hashtags.", remedy=CHOOSE_ANOTHER)
        return posts

    async def _by(self, account: Account, span: Span) -> list[Post]:
        accounts, handle = f"{self.servers[0]}/api/v1/accounts", account.handle.lstrip("@")
        try:
            if handle not in self._ids:
                found = await self.fetcher.json(f"{accounts}/lookup", acct=handle)
                self._ids[handle] = str(dig(found, "id"))
            posts = await self._timeline(f"{accounts}/{self._ids[handle]}/statuses", span)
        except (BadReplyError, RefusedError) as error:
            self.trouble = RefusedError(f"Cannot read the account {handle}: {error.cause}")
            return []
        return [post._replace(account_type=account.type) for post in posts]

    async def _timeline(self, url: str, span: Span) -> list[Post]:
        """Pages from the end of `span` backward. An id starts with its time in milliseconds."""
        posts: list[Post] = []
        before: str | None = str(int(span.end.timestamp() * 1000 + 1) << 16)
        while before:
            page = _listed(url, await self.fetcher.json(url, limit=PAGE, max_id=before))
            found = [post for status in page if (post := read_status(status))]
            posts += found
            last = words(page[-1], "id") if page else None
            passed = all(post.published_at < span.start for post in found[-OLD_IN_A_ROW:])
            before = None if passed or last == before else last
        return posts


def _listed(url: str, page: Any) -> list[Any]:
    if not isinstance(page, list):
        raise BadReplyError(f"{httpx.URL(url).host} did not answer with a timeline.")
    return page


def _explain(reply: Reply, error: SourceError) -> SourceError:
    closed = reply.status in (401, 403, 422)
    return RefusedError(error.cause, remedy=CHOOSE_ANOTHER) if closed else error
