"""Publishers' sites with their feeds, and Google News."""

import re
import zlib
from datetime import date, timedelta
from email.utils import format_datetime
from html import escape

from tests.standins.server import Answer, StandIn, now


def rss(*items):
    """A feed of `(title, link, time)` items, each perhaps with more XML."""
    parts = (
        f"<item><title>{escape(title)}</title><link>{escape(link)}</link>"
        f"{f'<pubDate>{format_datetime(at)}</pubDate>' if at else ''}{''.join(more)}</item>"
        for title, link, at, *more in items
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{"".join(parts)}</channel></rss>'


def page(title, at=None, *, canonical=None, feed=None):
    head = [f'<meta charset="utf-8"><title>{title}</title>']
    head += [f'<meta property="article:published_time" content="{at}">'] if at else []
    head += [f'<link rel="canonical" href="{canonical}">'] if canonical else []
    head += [f'<link rel="alternate" type="application/rss+xml" href="{feed}">'] if feed else []
    text = "<p>This sentence stands for the body of an article, which goes on at length.</p>" * 5
    body = f"<article><h1>{title}</h1>{text}</article>"
    html = f"<html><head>{''.join(head)}</head><body>{body}</body></html>"
    return Answer(html, headers={"Content-Type": "text/html"})


def redirect(to):
    return Answer(status=301, headers={"Location": to})


class Web(StandIn):
    """Any number of sites. `pages` maps "host/path" to text or an `Answer`."""

    def __init__(self, *, clock=now):
        super().__init__(clock=clock)
        self.pages = {}

    @property
    def asked(self):
        return [request.host + request.path for request in self.requests]

    def answer(self, request):
        found = self.pages.get(request.host + request.path, Answer("Not found", 404))
        if isinstance(found, Answer):
            return found
        tag = f'"{zlib.crc32(found.encode())}"'
        unchanged = request.headers["If-None-Match"] == tag
        return Answer(b"" if unchanged else found, 304 if unchanged else 200, {"ETag": tag})


class GoogleNews(StandIn):
    """`stories` holds `(title, time)`. Old times become placeholders, and 100 is the most."""

    def __init__(self, *, clock=now):
        super().__init__(clock=clock)
        self.stories = []

    def answer(self, request):
        query = request.query["q"]
        asked = re.fullmatch(r'"(.+)" (?:when:1h|after:(\S+) before:(\S+))', query)
        if not asked or request.path != "/rss/search" or request.query["ceid"] != "US:en":
            return self.refuse(query)
        found = [
            self._item(number, title, at)
            for number, (title, at) in enumerate(self.stories)
            if asked[1] in title.lower() and self._is_within(at, *asked.groups()[1:])
        ]
        return rss(*found[:100])

    def _is_within(self, at, after, before):
        if after:
            return date.fromisoformat(after) <= at.date() < date.fromisoformat(before)
        return at > self.clock() - timedelta(hours=1)

    def _item(self, number, title, at):
        if at < self.clock() - timedelta(days=4):
            at = at.replace(hour=7, minute=0, second=0)
        link = f"https://news.google.com/rss/articles/CBMiAU_yq{number}?oc=5"
        return (
            f"{title} - The Daily",
            link,
            at,
            '<source url="https://daily.example">The Daily</source>',
        )
