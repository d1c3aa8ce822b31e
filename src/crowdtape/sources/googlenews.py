"""Google News search, by the hour as it happens and by the day before that."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import httpx

from crowdtape.formats.rows import Article
from crowdtape.records import DAY
from crowdtape.sources.context import Context
from crowdtape.sources.feeds import articles_in
from crowdtape.sources.options import OptIn, Seconds
from crowdtape.sources.polled import Polled
from crowdtape.sources.source import Delivery, Span

SEARCH = httpx.URL("https://news.google.com/rss/search?hl=en-US&gl=US&ceid=US:en")


class GoogleNews(Polled[Article]):
    name, kind = "googlenews", "articles"
    first_backfill = timedelta(days=7)
    began = datetime(2011, 1, 1, tzinfo=UTC)

    class Options(OptIn):
        """Google News search. Its notice allows only personal, non-commercial use."""

        poll_seconds: Seconds = 900
        """Time between two searches."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, context.section(self.Options).poll_seconds)
        self.fetcher = context.fetcher(gap=2)

    async def read(self, span: Span) -> list[Article]:
        last = span.end - timedelta.resolution
        when = f"after:{span.start:%Y-%m-%d} before:{last + DAY:%Y-%m-%d}"
        if span.start >= self.context.clock() - timedelta(hours=1):
            when = "when:1h"
        articles = []
        for name in self.context.keeper.keywords.names:
            url = SEARCH.copy_add_param("q", f'"{name}" {when}')
            articles += await articles_in(await self.fetcher.get(str(url)))
        return articles

    async def deliver(self, items: Sequence[Article], span: Span, *, live: bool) -> Delivery:
        """Google's days are not UTC's, so what falls outside `span` is kept too."""
        return Delivery(articles=self.context.articles(items, live=live))
