"""X's API v2: rules, the filtered stream, recent search and batch compliance."""

import json
import re
from datetime import datetime, timedelta

from tests.standins.server import Answer, StandIn, now

TOKEN = "x-secret-token"


class X(StandIn):
    """`stream` holds what the next connection sends: tweets, messages as bytes, or None to drop."""

    def __init__(self, *, clock=now):
        super().__init__(clock=clock)
        self.tweets, self.stream, self.rules, self.deleted = [], [], {}, set()
        self.billed, self.heartbeats, self._uploaded = 0, True, []

    def tweet(self, text, *, at=None, by="ann", live=True):
        at, id_ = (at or self.clock()).isoformat(), str(10**18 + len(self.tweets))
        self.tweets.append(tweet := {"id": id_, "text": text, "created_at": at, "author_id": by})
        self.stream += [tweet] if live else []
        return id_

    def hang_up(self):
        """Send no more down the last connection, whose closing may not have been noticed yet."""
        self.stream = list(self.stream)

    def answer(self, request):
        if request.host == "storage.example":
            return self._file(request)
        if (key := request.headers["Authorization"]) != f"Bearer {TOKEN}":
            return Answer({"title": "Unauthorized", "detail": f"{key} is wrong"}, 401)
        match request.method, request.path.removeprefix("/2/"):
            case "GET", "tweets/search/stream/rules":
                rules = [{"id": id_, **rule} for id_, rule in self.rules.items()]
                return {"meta": {}} | ({"data": rules} if rules else {})
            case "POST", "tweets/search/stream/rules":
                return self._change_rules(json.loads(request.body))
            case "GET", "tweets/search/stream":
                return Answer(self._lines(self.stream))
            case "GET", "tweets/search/recent":
                return self._search(request.query)
            case _, path if path.startswith("compliance/jobs"):
                urls = dict.fromkeys(("upload_url", "download_url"), "https://storage.example/1")
                status = "created" if request.method == "POST" else "complete"
                return {"data": {"id": "1", "status": status, **urls}}
        return self.refuse("no such path", 404)

    def _file(self, request):
        if request.headers["Authorization"]:
            return self.refuse("the token went to another host")
        if request.method == "PUT":
            self._uploaded = request.body.decode().split()
        gone = self.deleted.intersection(self._uploaded) if request.method == "GET" else ()
        return "\n".join(json.dumps({"id": id_, "action": "delete"}) for id_ in gone)

    def _change_rules(self, change):
        for id_ in change.get("delete", {}).get("ids", []):
            del self.rules[id_]
        for rule in change.get("add", []):
            if len(rule["value"]) > 1024 or "nonsense:" in rule["value"]:
                return {"errors": [{"title": "UnprocessableEntity", "value": rule["value"]}]}
            self.rules[f"{len(self.requests)}-{len(self.rules)}"] = rule
        return {"meta": {}}

    def _lines(self, stream):
        while not self.closing.is_set():
            if not stream:
                self.closing.wait(0.02)
                yield b"\r\n" if self.heartbeats else b""
            elif (tweet := stream.pop(0)) is None:
                return
            elif isinstance(tweet, bytes):
                yield tweet
            elif rules := [rule for rule in self.rules.values() if _matches(rule["value"], tweet)]:
                self.billed += 1
                yield json.dumps({"data": tweet, "matching_rules": rules}).encode() + b"\r\n"

    def _search(self, query):
        start, end = (datetime.fromisoformat(query[name]) for name in ("start_time", "end_time"))
        size, skip = int(query["max_results"]), int(query.get("next_token", 0))
        if len(query["query"]) > 512 or not 10 <= size <= 100:
            return self.refuse("query or max_results")
        if (
            not self.clock() - timedelta(days=7)
            <= start
            < end
            <= self.clock() - timedelta(seconds=10)
        ):
            return self.refuse("start_time or end_time")
        found = [
            tweet
            for tweet in reversed(self.tweets)
            if start <= datetime.fromisoformat(tweet["created_at"]) < end
            and _matches(query["query"], tweet)
        ]
        data, more = found[skip : skip + size], len(found) > skip + size
        self.billed += len(data)
        meta = {"result_count": len(data)} | ({"next_token": str(skip + size)} if more else {})
        return {"meta": meta} | ({"data": data} if data else {})


def _matches(rule, tweet):
    terms = re.fullmatch(r"\((.*)\).*", rule)
    words = {*tweet["text"].lower().split(), f"from:{tweet['author_id']}"}
    return bool(terms and words & set(terms[1].lower().split(" OR ".lower())))
