"""The least that runs a source: it takes deliveries, and remembers them as the store would."""

import asyncio
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

import polars as pl

from crowdtape.news.links import find_links
from crowdtape.records import LINKS
from crowdtape.sources.catalogue import SOURCES, AllOptions, open_sources

NOON = datetime(2026, 6, 10, 12, tzinfo=UTC)
SECOND, MINUTE, HOUR, DAY = (timedelta(seconds=n) for n in (1, 60, 3600, 86_400))


class Clock:
    """Stands still until `now` is set."""

    def __init__(self, now=NOON):
        self.now = now

    def __call__(self):
        return self.now


class Service:
    def __init__(self):
        self.clock = Clock()
        self.deliveries = []
        self.cursor = None

    def open(self, urls, *, guard=None, **options):
        """The sources in `urls`, each sent to its stand-in. One alone is not in a list."""
        assert guard or all(urls.values()), "a source would contact its real host"
        assert set(urls) <= set(SOURCES)
        sources = open_sources(
            AllOptions(**options),
            self,
            only=list(urls),
            urls={name: url for name, url in urls.items() if url},
            clock=self.clock,
            guard=guard,
        )
        return sources if len(sources) > 1 else sources[0]

    def follow(self, source, *, until=lambda: True, each=lambda: None):
        """Follow from the last cursor until a condition holds after a delivery."""
        self._take(source.follow(self.cursor), until, each)

    def backfill(self, source, span, *, until=lambda: False):
        self._take(source.backfill(span, self.cursor), until, lambda: None)

    def _take(self, deliveries, until, each):
        async def take():
            async with asyncio.timeout(60), aclosing(deliveries):
                async for delivery in deliveries:
                    self.deliveries.append(delivery)
                    self.cursor = self.cursor if delivery.cursor is None else delivery.cursor
                    if until():
                        return
                    each()

        asyncio.run(take())

    def rows(self, part):
        """All the rows delivered as posts, articles, candles or resolved; repeats too."""
        frames = [rows for delivery in self.deliveries if len(rows := getattr(delivery, part))]
        return pl.concat(frames, how="diagonal") if frames else pl.DataFrame()

    def column(self, part, name):
        rows = self.rows(part)
        return rows[name].to_list() if len(rows) else []

    @property
    def texts(self):
        return self.column("posts", "text")

    @property
    def deleted(self):
        return [id_ for delivery in self.deliveries for id_ in delivery.deleted_posts]

    @property
    def troubles(self):
        return [str(delivery.trouble) for delivery in self.deliveries if delivery.trouble]

    @property
    def covered(self):
        """The delivered spans, joined where they touch."""
        joined = []
        for start, end in sorted(delivery.span for delivery in self.deliveries if delivery.span):
            if joined and start <= joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined

    def articles(self, since):
        ids = self.column("articles", "id") + self.column("resolved", "link_id")
        return pl.Series(ids, dtype=pl.String)

    def posts(self, since):
        rows = zip(self.column("posts", "id"), self.column("posts", "published_at"), strict=True)
        return pl.Series([id_ for id_, at in rows if at >= since], dtype=pl.String)

    def links(self, since):
        if not len(posts := self.rows("posts")):
            return pl.DataFrame(schema=LINKS.schema)
        return find_links(posts.with_columns(origin=None)).filter(pl.col("published_at") >= since)

    def note(self, name):
        notes = (each.notes[name] for each in reversed(self.deliveries) if name in each.notes)
        return next(notes, None)
