"""Jetstream v2 and the AppView, on one loopback port."""

import itertools
import json
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.standins.server import now

NSID = "network.bsky.jetstream.subscribeEvents"
POST, REPOST, LIKE = (f"app.bsky.feed.{name}" for name in ("post", "repost", "like"))
PARAMETERS = {"cursor", "kinds", "dids", "collections", "maxMessageSizeBytes"}


class Bluesky:
    """Add events with `post`, `repost`, `delete` and `account`. Use it in a `with`.

    `faults` holds statuses to refuse the next connections with. `drop_after` cuts the next
    connection after that many frames, with `ConsumerTooSlow`.
    """

    def __init__(self, *, clock=now):
        self.clock = clock
        self.events, self.requests, self.faults = [], [], []
        self.handles = {}
        self.drop_after = None
        self._keys = itertools.count()
        self._closing = threading.Event()

    def post(self, text, *, did="did:plc:ann", at=None, link=None, **record):
        """Returns the post's URI."""
        if link:
            feature = {"$type": "app.bsky.richtext.facet#link", "uri": link}
            record["facets"] = [{"features": [feature], "index": {"byteStart": 0, "byteEnd": 1}}]
        return self.create(POST, did, at, {"text": text, **record})

    def repost(self, uri, *, did="did:plc:bob", at=None):
        return self.create(REPOST, did, at, {"subject": {"uri": uri, "cid": "bafy"}})

    def create(self, collection, did, at, record):
        at, rkey = at or self.clock(), f"k{next(self._keys)}"
        record = {"$type": collection, "createdAt": at.isoformat(), **record}
        self._add(
            "commit", did, at, operation="create", collection=collection, rkey=rkey, record=record
        )
        return f"at://{did}/{collection}/{rkey}"

    def delete(self, uri, *, at=None):
        did, collection, rkey = uri.removeprefix("at://").split("/")
        self._add("commit", did, at, operation="delete", collection=collection, rkey=rkey)

    def account(self, did, status, *, at=None):
        self._add("account", did, at, account={"did": did, "active": False, "status": status})

    def _add(self, kind, did, at, **rest):
        time = (at or self.clock()).isoformat(timespec="microseconds").replace("+00:00", "Z")
        seq = 1000 + len(self.events)
        self.events.append(
            {"$type": f"{NSID}#{kind}", "did": did, "seq": seq, "time": time, **rest}
        )

    def __enter__(self):
        self._server = serve(
            self._stream,
            "127.0.0.1",
            0,
            subprotocols=["xrpc.v1.json"],
            process_request=self._check,
            compression=None,
        )
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()

    def _check(self, connection, request):
        parts = urlsplit(request.path)
        method, query = parts.path.removeprefix("/xrpc/"), parse_qs(parts.query)
        self.requests.append((method, query))
        if self.faults:
            return connection.respond(self.faults.pop(0), "<html>Try later</html>")
        if method != NSID:
            status, body = self._appview(method, query)
            return connection.respond(status, json.dumps(body))
        if set(query) - PARAMETERS or len(query.get("collections", [])) > 100:
            return connection.respond(400, '{"error": "InvalidRequest"}')
        connection.collections = query.get("collections")
        connection.start, connection.outdated = self._start(int(query.get("cursor", [-1])[0]))
        if connection.start is None:
            return connection.respond(400, '{"error": "CursorTooOld"}')
        return None

    def _start(self, cursor):
        """The index of the first event to send, and whether the cursor was before the floor."""
        if cursor < 0:
            return len(self.events), False
        floor = self.clock() - timedelta(hours=36)
        if cursor < 10**15:
            index = min(max(cursor - 1000, 0), len(self.events) - 1)
            return (None if _time(self.events[index]) < floor else cursor - 1000), False
        since = max(cursor / 1e6, floor.timestamp())
        later = (i for i, event in enumerate(self.events) if _time(event).timestamp() >= since)
        return next(later, len(self.events)), since > cursor / 1e6

    def _stream(self, connection):
        limit, self.drop_after = self.drop_after, None
        with suppress(ConnectionClosed):
            if connection.outdated:
                _send(connection, {"$type": f"{NSID}#info", "name": "OutdatedCursor"})
            for event in itertools.islice(self._events_for(connection), limit):
                _send(connection, event)
            connection.send('{"$type": "error", "error": "ConsumerTooSlow"}')

    def _events_for(self, connection):
        for index in itertools.count(connection.start):
            while index >= len(self.events):
                with suppress(TimeoutError):
                    connection.recv(0.01)
                    return  # Any frame from the client ends the stream.
                if self._closing.is_set():
                    return
            event, wanted = self.events[index], connection.collections
            if not wanted or event.get("collection", wanted[0]) in wanted:
                yield event

    def _appview(self, method, query):
        if method == "app.bsky.actor.getProfiles" and len(query["actors"]) <= 25:
            known = [handle for handle in reversed(query["actors"]) if handle in self.handles]
            return 200, {"profiles": [{"did": self.handles[h], "handle": h} for h in known]}
        limit, skip = int(query.get("limit", [50])[0]), int(query.get("cursor", [0])[0])
        if method != "app.bsky.feed.getAuthorFeed" or limit > 100:
            return 400, {"error": "InvalidRequest"}
        own = [e for e in self.events[::-1] if e["did"] == query["actor"][0] and "record" in e]
        more = {"cursor": str(skip + limit)} if skip + limit < len(own) else {}
        return 200, {"feed": [_feed_item(event) for event in own[skip : skip + limit]], **more}


def _time(event):
    return datetime.fromisoformat(event["time"])


def _send(connection, payload):
    connection.send(json.dumps({"$type": "message", "payload": payload}))


def _feed_item(event):
    uri, by = f"at://{event['did']}/{event['collection']}/{event['rkey']}", {"did": event["did"]}
    seen = {"uri": uri, "indexedAt": event["time"]}
    if event["collection"] == REPOST:
        reason = {"$type": "app.bsky.feed.defs#reasonRepost", "by": by, **seen}
        return {"post": {**event["record"]["subject"], "record": {}}, "reason": reason}
    return {"post": {**seen, "author": by, "record": event["record"], "likeCount": 7}}
