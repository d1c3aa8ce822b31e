"""Hacker News, through Algolia's search: every story, and the comments that hold a keyword."""

import math
from datetime import UTC, datetime, timedelta

from crowdtape.formats.hackernews import read_hit
from crowdtape.formats.loose import dig
from crowdtape.formats.rows import Post
from crowdtape.sources.context import Context
from crowdtape.sources.options import Default, Seconds
from crowdtape.sources.polled import RecheckedPosts
from crowdtape.sources.source import BadReplyError, Span

API = "https://hn.algolia.com/api/v1"
PAGE = 100


class HackerNews(RecheckedPosts):
    name = "hackernews"
    first_backfill = timedelta(days=2)
    began = datetime(2006, 10, 9, tzinfo=UTC)
    lag = timedelta(hours=12)

    class Options(Default):
        """Stories and comments on Hacker News, through Algolia's search."""

        poll_seconds: Seconds = 120
        """Time between two searches."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.section(self.Options).poll_seconds)
        self.fetcher = context.fetcher(gap=0.4)  # 10,000 an hour are allowed.

    async def read(self, span: Span) -> list[Post]:
        posts = await self._search("story", "", span)
        for word in self.context.keeper.keywords.searches:
            posts += await self._search("comment", word, span)
        return posts

    async def is_gone(self, own_id: str) -> bool:
        return (await self.fetcher.send("GET", f"{API}/items/{own_id}")).status == 404

    async def _search(self, tag: str, query: str, span: Span) -> list[Post]:
        """Pages end after 1,000 hits, so each request moves the time bound instead."""
        posts: list[Post] = []
        after, before = int(span.start.timestamp()) - 1, math.ceil(span.end.timestamp())
        while True:
            page = await self.fetcher.json(
                f"{API}/search_by_date",
                query=query,
                tags=tag,
                numericFilters=f"created_at_i>{after},created_at_i<{before}",
                hitsPerPage=PAGE,
            )
            if not isinstance(hits := dig(page, "hits"), list):
                raise BadReplyError("Hacker News's search did not answer with hits.")
            posts += filter(None, map(read_hit, hits))
            if len(hits) < PAGE or not posts or before <= after + 2:
                return posts
            # The last second again, since the page may have cut it short.
            before = min(int(posts[-1].published_at.timestamp()) + 1, before - 1)
