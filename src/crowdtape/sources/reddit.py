"""Reddit, through the Arctic Shift archive."""

import math
from datetime import UTC, datetime, timedelta

from pydantic import Field

from crowdtape.formats.loose import dig, moment
from crowdtape.formats.reddit import read_posts
from crowdtape.formats.rows import Post
from crowdtape.sources.context import Context
from crowdtape.sources.options import OptIn, Seconds, Words
from crowdtape.sources.polled import PolledPosts
from crowdtape.sources.source import BadReplyError, Span

API = "https://arctic-shift.photon-reddit.com/api"
PAGE = 100


class Reddit(PolledPosts):
    name, everything = "reddit", True
    first_backfill = timedelta(days=1)
    began = datetime(2005, 6, 23, tzinfo=UTC)
    step = lag = timedelta(hours=6)

    class Options(OptIn):
        """Reddit's posts and comments, through the Arctic Shift archive."""

        subreddits: list[Words] = Field(default=["Bitcoin", "CryptoCurrency", "ethereum"])
        """Communities whose every post is kept."""
        comments: bool = True
        """Whether to collect comments too."""
        poll_seconds: Seconds = 300
        """Time between two searches."""

    def __init__(self, context: Context) -> None:
        self.options = context.section(self.Options)
        super().__init__(context, self.options.poll_seconds)
        self.fetcher = context.fetcher(gap=0.5, seconds=60)

    async def read(self, span: Span) -> list[Post]:
        return [
            post
            for subreddit in self.options.subreddits
            for kind in ("posts", "comments")[: 1 + self.options.comments]
            for post in await self._search(kind, subreddit.rpartition("r/")[2], span)
        ]

    async def _search(self, kind: str, subreddit: str, span: Span) -> list[Post]:
        posts: list[Post] = []
        after, before = int(span.start.timestamp()) - 1, math.ceil(span.end.timestamp())
        while True:
            page = await self.fetcher.json(
                f"{API}/{kind}/search",
                subreddit=subreddit,
                after=after,
                before=before,
                sort="asc",
                limit=PAGE,
            )
            if not isinstance(things := dig(page, "data"), list):
                raise BadReplyError(f"Arctic Shift gave no {kind} of r/{subreddit}.")
            posts += read_posts(page)
            if len(things) < PAGE or not (last := moment(things[-1], "created_utc")):
                return posts
            # The last second again, since the page may have cut it short.
            after = max(int(last.timestamp()) - 1, after + 1)
            if after >= before:
                return posts
