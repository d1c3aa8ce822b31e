"""Mastodon, Algolia's search of Hacker News, and Arctic Shift."""

import re
from datetime import timedelta

from tests.standins.server import Answer, StandIn, now


class Mastodon(StandIn):
    """`calls` are allowed in each `window` of real time."""

    def __init__(self, *, clock=now, calls=300, window=300):
        super().__init__(clock=clock)
        self.calls, self.window, self.statuses, self.closed = calls, window, [], False

    def post(self, content, *, at=None, arrived=None, tag="bitcoin", by="ann"):
        at = at or self.clock()
        id_ = (int((arrived or at).timestamp() * 1000) << 16) + len(self.statuses)
        hashtag = f'<a href="https://home.example/tags/{tag}" class="mention hashtag">#{tag}</a>'
        status = {
            "id": str(id_),
            "uri": f"https://home.example/users/{by}/statuses/{id_}",
            "created_at": at.isoformat(),
            "content": f"<p>{content} {hashtag if tag else ''}</p>",
            "account": {"id": by, "url": f"https://home.example/@{by}", "followers_count": 3},
            "card": None,
            "reblog": None,
            "tags": [{"name": tag}],
        }
        self.statuses.append(status)
        return status

    def answer(self, request):
        recent = [each.at for each in self.requests if each.at > request.at - self.window]
        reset = self.clock() + timedelta(seconds=self.window)
        limits = {
            "X-RateLimit-Remaining": max(self.calls - len(recent), 0),
            "X-RateLimit-Reset": reset.isoformat().replace("+00:00", "Z"),
        }
        if len(recent) > self.calls:
            return self.refuse("Too many requests", 429, **limits)
        body = self._body(request.path.strip("/").split("/"), request)
        return Answer({"error": "Not found"}, 404) if body is None else Answer(body, 200, limits)

    def _body(self, path, request):
        match path:
            case ["api", "v2", "instance"]:
                access = dict.fromkeys(("local", "remote"), "disabled" if self.closed else "public")
                return {"configuration": {"timelines_access": {"hashtag_feeds": access}}}
            case ["api", "v1", "timelines", "tag", tag]:
                return self._page(
                    request, lambda s: s["tags"][0]["name"] == tag and not self.closed
                )
            case ["api", "v1", "accounts", "lookup"]:
                name = request.query["acct"].split("@")[0]
                return next(
                    (s["account"] for s in self.statuses if s["account"]["id"] == name), None
                )
            case ["api", "v1", "accounts", id_, "statuses"]:
                return self._page(request, lambda status: status["account"]["id"] == id_)
        return next((s for s in self.statuses if s["uri"].endswith(request.path)), None)

    def _page(self, request, wanted):
        before = int(request.query.get("max_id", 2**63))
        found = [
            status for status in self.statuses if wanted(status) and int(status["id"]) < before
        ]
        found.sort(key=lambda status: -int(status["id"]))
        return found[: min(int(request.query.get("limit", 20)), 40)]


class HackerNews(StandIn):
    """Matches prefixes, as Algolia does, and gives no more than 1,000 hits to one query."""

    def __init__(self, *, clock=now):
        super().__init__(clock=clock)
        self.hits, self._count = [], 0

    def post(self, *, at=None, **fields):
        self._count += 1
        seconds = int((at or self.clock()).timestamp())
        kind = "story" if "title" in fields else "comment"
        hit = {
            "objectID": str(self._count),
            "created_at_i": seconds,
            "author": "pg",
            "_tags": [kind],
        }
        self.hits.append(hit | fields)
        return self.hits[-1]

    def answer(self, request):
        if id_ := re.fullmatch(r"/api/v1/items/(\d+)", request.path):
            return Answer({}, 200 if any(hit["objectID"] == id_[1] for hit in self.hits) else 404)
        query = request.query
        bounds = re.fullmatch(r"created_at_i>(\d+),created_at_i<(\d+)", query["numericFilters"])
        if request.path != "/api/v1/search_by_date" or not bounds:
            return self.refuse("invalid numeric attribute")
        found = [
            hit
            for hit in sorted(self.hits, key=lambda hit: -hit["created_at_i"])
            if int(bounds[1]) < hit["created_at_i"] < int(bounds[2])
            and query["tags"] in hit["_tags"]
            and re.search(rf"(?i)\b{query['query']}", hit.get("title") or hit["comment_text"])
        ]
        size, page = int(query["hitsPerPage"]), int(query.get("page", 0))
        return {"hits": found[:1000][page * size : (page + 1) * size], "nbHits": len(found)}


class ArcticShift(StandIn):
    def __init__(self, *, clock=now):
        super().__init__(clock=clock)
        self.things = {"posts": [], "comments": []}

    def post(self, kind, *, at=None, subreddit="Bitcoin", **fields):
        seconds, things = int((at or self.clock()).timestamp()), self.things[kind]
        id_ = f"{kind[0]}{len(things)}"
        things.append({"id": id_, "created_utc": seconds, "subreddit": subreddit, **fields})

    def answer(self, request):
        query = request.query
        if not 1 <= int(query["limit"]) <= 100 or query["sort"] not in ("asc", "desc"):
            return self.refuse("limit or sort")
        found = [
            thing
            for thing in self.things[request.path.split("/")[2]]
            if int(query["after"]) < thing["created_utc"] < int(query["before"])
            and thing["subreddit"].lower() == query["subreddit"].lower()
        ]
        found.sort(key=lambda thing: thing["created_utc"], reverse=query["sort"] == "desc")
        return {"data": found[: int(query["limit"])]}
