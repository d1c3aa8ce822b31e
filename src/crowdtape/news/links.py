"""Links in posts, and the normal form by which two links are one article."""

import base64
import binascii
import re
from urllib.parse import unquote

import polars as pl

from crowdtape.records import fingerprint

LINK = r"""(?i)https?://(?:[^\s<>"“”\[\]()…]|\([^\s<>"()]*\))+…?"""
GLUED_ON = r"(pic\.twitter\.com/.*|[.,;:!?'’*\\]+)$"
PARTS = (
    r"(?i)^(?<scheme>https?://)?(?:[^/?#@\s]*@)?(?<host>[^/?#:\s]+\.[^/?#:\s]+?)\.?"
    r"(?::(?:80|443)|(?<port>:\d+))?(?<path>/[^?#]*)?(?:\?(?<query>[^#]*))?"
    r"(?:(?<route>#[!/].*)|#.*)?$"
)
TRACKING = (
    r"(?i)^(utm_[^=]*|fbclid|gclid|dclid|msclkid|yclid|twclid|igshid|mc_[ce]id|mkt_tok|_ga|_gl"
    r"|_hs(enc|mi)|ref(_src|_url)?|cmpid|ncid|smid|smtyp|ocid|amp|guc[ce]_?[a-z_]*|__twitter_[^=]*"
    r"|at_(medium|campaign)|taid|si|feature)(=|$)|^$"
)
NOT_ARTICLES = (  # Other posts, and pictures.
    r"(?i)^(([a-z]+\.)?(twitter\.com|x\.com|reddit\.com|redd\.it|twimg\.com|imgur\.com|giphy\.com)"
    r"|(cdn\.)?bsky\.app)(/|$)|\.(gif|jpe?g|png|webp|mp4)(\?|$)"
)
SHORTENERS = (
    *("bit.ly", "bloom.bg", "buff.ly", "cnb.cx", "cutt.ly", "dlvr.it", "fb.me", "goo.gl", "ift.tt"),
    *("is.gd", "lnkd.in", "nyti.ms", "on.ft.com", "on.wsj.com", "ow.ly", "rb.gy", "reut.rs"),
    *("shorturl.at", "t.co", "t.ly", "tinyurl.com", "trib.al", "zurl.co"),
)
WRAPPED = r"^https?://(news\.google\.com/(rss/)?articles/|www\.google\.com/url\?)"


def address(urls: pl.Series) -> pl.DataFrame:
    """For each URL give `url` without tracking, its `host`, `path` and normal form, `key`.

    All are null for what is no web address.
    """
    part = pl.col
    wrapped = urls.filter(urls.str.contains(WRAPPED)).unique()
    if len(wrapped):
        urls = urls.replace(wrapped, [_unwrap(url) for url in wrapped])
    parts = urls.str.strip_chars().str.extract_groups(PARTS).struct.unnest()
    kept = pl.element().filter(~pl.element().str.contains(TRACKING))
    parts = parts.with_columns(
        part("scheme").fill_null("https://").str.to_lowercase(),
        part("path", "route").fill_null(""),
        part("query").str.replace_all("&amp;", "&").str.split("&").list.eval(kept),
        site=part("host").str.to_lowercase() + part("port").fill_null(""),
    )
    host = part("site").str.replace(r"^(www\d?|m|mobile|amp)\.(.+\.)", "$2")
    path = part("path").str.strip_chars_end("/")
    return parts.select(
        url=pl.concat_str("scheme", "site", "path", _query(part("query")), "route"),
        host=host,
        path=pl.when(host.is_not_null()).then(path),
        key=pl.concat_str(host, path, _query(part("query").list.sort()), "route"),
    )


def article_id(key: pl.Expr) -> pl.Expr:
    """The id of the article at a URL of that normal form."""
    return fingerprint(key)


def find_links(posts: pl.DataFrame) -> pl.DataFrame:
    """Rows for the links table: each article that each post links to, once.

    Links are read from `links`, text in which the source lists them, else from the post's `text`.
    """
    where = pl.coalesce("links", "text") if "links" in posts.columns else pl.col("text")
    found = (
        posts.filter(where.str.contains("://", literal=True))
        .select(
            "author",
            "published_at",
            "known_at",
            "origin",
            post_id="id",
            url=where.str.replace_all(r"\_", "_", literal=True).str.extract_all(LINK),
        )
        .explode("url")
        .filter(~pl.col("url").str.ends_with("…"))  # Cut short, so it leads nowhere.
    )
    return (
        found.with_columns(address(found["url"].str.replace(GLUED_ON, "")).select("url", "key"))
        .filter(~pl.col("key").str.contains(NOT_ARTICLES))
        .with_columns(article_id=article_id(pl.col("key")))
        .unique(["post_id", "article_id"], keep="first", maintain_order=True)
        .drop("key")
    )


def _query(parameters: pl.Expr) -> pl.Expr:
    return (
        pl.when(parameters.list.len() > 0)
        .then("?" + parameters.list.join("&"))
        .otherwise(pl.lit(""))
    )


def _unwrap(url: str) -> str:
    """The address inside one of Google's links, where it can be read without asking Google."""
    if found := re.search(r"/url\?(?:.*&)?(?:url|q)=(http[^&]+)", url):
        return unquote(found[1])
    try:
        packed = base64.urlsafe_b64decode(url.split("?")[0].rpartition("/")[2] + "==")
    except (binascii.Error, ValueError):
        return url
    inner = re.search(rb"https?://[!-~]+", packed)
    return inner[0].decode() if inner else url
