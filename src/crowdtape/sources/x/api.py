"""X's requests, and the waits that it asks for after each kind of failure."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from crowdtape.formats.loose import dig, items, words
from crowdtape.sources.context import Context
from crowdtape.sources.fetch import Fetcher
from crowdtape.sources.replies import Reply
from crowdtape.sources.source import Backoff, RefusedError, SourceError
from crowdtape.sources.x.options import XOptions

API = "https://api.x.com/2"
RULES = f"{API}/tweets/search/stream/rules"
FIELDS = {  # Not the users: each would cost twice what a post does.
    "tweet.fields": "created_at,author_id,entities,referenced_tweets,note_tweet,public_metrics",
    "expansions": "referenced_tweets.id",
}
TAG = "crowdtape"
LONGEST_QUERY = 512
DROPPED, FAILED, LIMITED = Backoff(0, 16, step=0.25), Backoff(5, 320), Backoff(60, 960)


class Rule(NamedTuple):
    value: str
    tag: str
    """`TAG`, and after a colon the type of the accounts that it follows."""


def account_type(tag: str | None) -> str | None:
    ours, _, kind = (tag or "").partition(":")
    return kind if ours == TAG and kind else None


def rules_of(context: Context) -> list[Rule]:
    """They serve the stream and the search. Accounts come first, so that their posts get a type."""
    accounts, keywords = context.accounts(), context.keeper.keywords
    rules = [
        Rule(value, f"{TAG}:{kind}")
        for kind in sorted({account.type for account in accounts})
        for value in _packed([f"from:{a.handle.lstrip('@')}" for a in accounts if a.type == kind])
    ]
    phrases = [
        word if word.isalnum() else f'"{word.replace(chr(34), "")}"' for word in keywords.searches
    ]
    cashtags = [f"${coin}" for coin in keywords.coins if coin.isalpha()]
    queries = _packed(phrases + cashtags, context.section(XOptions).filter)
    return rules + [Rule(value, TAG) for value in queries]


def _packed(terms: Sequence[str], suffix: str = "") -> Iterator[str]:
    def query(group: list[str]) -> str:
        return f"({' OR '.join(group)}) {suffix}".strip()

    group: list[str] = []
    for term in terms:
        if group and len(query([*group, term])) > LONGEST_QUERY:
            yield query(group)
            group = []
        group.append(term)
    if group:
        yield query(group)


def open_fetcher(context: Context) -> Fetcher:
    key = context.key(context.section(XOptions).token, "token")
    return context.fetcher(key=f"Bearer {key}", gap=0.1, dropped=DROPPED, explain=_explain)


async def post(fetcher: Fetcher, url: str, body: Any) -> Any:
    return fetcher.checked(await fetcher.send("POST", url, json=body)).json()


async def set_rules(fetcher: Fetcher, rules: list[Rule]) -> None:
    """Rules stay on X's side. Those that another program made are left alone."""
    held = {
        Rule(words(rule, "value") or "", words(rule, "tag") or ""): dig(rule, "id")
        for rule in items(await fetcher.json(RULES), "data")
    }
    if stale := [id_ for r, id_ in held.items() if r.tag.split(":")[0] == TAG and r not in rules]:
        await post(fetcher, RULES, {"delete": {"ids": stale}})
    if new := [rule._asdict() for rule in rules if rule not in held]:
        errors = items(await post(fetcher, RULES, {"add": new}), "errors")
        if faults := [error for error in errors if words(error, "title") != "DuplicateRule"]:
            raise RefusedError(
                f"X refused a rule: {fetcher.quoted(str(faults[0]))}",
                remedy="Check `filter`, the terms and the handles.",
            )


def _explain(reply: Reply, error: SourceError) -> SourceError:
    if reply.status == 402 or b"UsageCapExceeded" in reply.content:
        return RefusedError(error.cause, remedy="Add credit or raise the cap in X's console.")
    if reply.status in (401, 403):
        return RefusedError(error.cause, remedy="Check `token`, and what your X app may do.")
    error.backoff = LIMITED if reply.status == 429 else FAILED
    return error
