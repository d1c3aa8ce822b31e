"""Takes HTML, links and surplus spacing out of texts. Emoji, emoticons and case stay."""

import html

import polars as pl

# A tag starts with a letter, so "<3" and "a < b > c" are left alone.
HIDDEN_HTML = r"(?is)<!--.*?-->|<script\b.*?</script>|<style\b.*?</style>"
INLINE_TAG = r"(?i)</?(?:a|b|i|u|s|em|strong|span|code|mark|small|sub|sup)(?:\s[^<>]*)?>"
OTHER_TAG = r"</?[A-Za-z][A-Za-z0-9]*(?:\s[^<>]*)?/?>"
ENTITY = r"&(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});"

# A link ends at a space, a bracket or an emoji, and leaves its sentence's last punctuation behind.
LINK_TAIL = r"(?:[\w#$%&'*+,./:;=?@!~^|\\-]|\([\w%,.-]*\))*(?:[\w/=#-]|\([\w%,.-]*\))"
LINK = rf"(?i:https?://|(?-u:\b)www\.|pic\.twitter\.com/){LINK_TAIL}"
MARKDOWN_LINK = rf"\[([^\[\]]*)\]\((?:{LINK}|/[^\s()]*)\)"

# VADER knows a negation only by its straight apostrophe.
LOOKALIKES = {"’": "'", "\u200b": " ", "\ufeff": " "}
ODD_SPACING = r"\s{2,}|[^\S ]"
SPACE_BEFORE_PUNCTUATION = r" ([.,!?]+(?: |$))"


def clean(texts: pl.Series) -> pl.Series:
    """The words of each text on one line, without markup or links; null for null."""
    texts = texts.cast(pl.String)
    text = pl.first()
    steps = (
        (["<"], _without_tags),
        (["&"], _unescaped),
        (["]("], lambda some: some.str.replace_all(MARKDOWN_LINK, "$1")),
    )
    for signs, step in steps:
        rows = texts.str.contains_any(signs).arg_true()
        texts = texts.clone().scatter(rows, step(texts.gather(rows))) if len(rows) else texts
    tidy = (
        text.str.replace_all(LINK, " ")
        .str.replace_many(LOOKALIKES)
        .str.replace_all(ODD_SPACING, " ")
        .str.replace_all(SPACE_BEFORE_PUNCTUATION, "$1")
        .str.strip_chars()
    )
    return texts.to_frame().lazy().select(tidy).collect(engine="streaming").to_series()


def _without_tags(texts: pl.Series) -> pl.Series:
    visible = texts.str.replace_all(HIDDEN_HTML, " ")
    return visible.str.replace_all(INLINE_TAG, "").str.replace_all(OTHER_TAG, " ")


def _unescaped(texts: pl.Series) -> pl.Series:
    entities = texts.str.extract_all(ENTITY).explode().drop_nulls().unique()
    return texts.str.replace_many({entity: html.unescape(entity) for entity in entities})
