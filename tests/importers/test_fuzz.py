"""Our parsers against the standard library's writers, and against damaged files."""

import contextlib
import csv
import io
import json
import os
import random
from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdtape.errors import InputError
from crowdtape.importers.batch import joined
from crowdtape.importers.delimited import read_delimited
from crowdtape.importers.importing import preview_file
from crowdtape.importers.json_rows import read_json
from crowdtape.importers.json_values import Document
from crowdtape.importers.request import ImportOptions
from crowdtape.importers.stamps import StampReader
from crowdtape.importers.values import NumberReader, counts
from tests.importers.samples import as_lines
from tests.importers.test_figures import VENDORS
from tests.importers.test_layouts import COMMENTS, NEWS, TWEETS

ROUNDS = int(os.environ.get("CROWDTAPE_FUZZ_ROUNDS", "1"))
fuzz = settings(max_examples=60 * ROUNDS)
awkward = st.text(
    st.sampled_from("\",;\t|\r\n \\'{}[]a1é🚀\u2028\x1f") | st.characters(codec="utf-8")
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=6,
)
FORMS = (
    *("%Y-%m-%dT%H:%M:%S%z", "%Y/%m/%d %H:%M:%S %z", "%d.%m.%Y %H:%M:%S %z"),
    *("%a %b %d %H:%M:%S %z %Y", "%a, %d %b %Y %H:%M:%S %z", "%B %d, %Y %I:%M:%S %p %z"),
)


def blocks(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


@fuzz
@given(st.lists(awkward, max_size=8), st.sampled_from(",;\t|"), st.integers(1, 30), st.booleans())
def test_csv_gives_back_what_was_written_wherever_blocks_end(texts, delimiter, size, quote_all):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter, quoting=int(quote_all)).writerows(enumerate(texts))
    batch = joined(
        list(read_delimited([f"id{delimiter}text\n", *blocks(content.getvalue(), size)]))
    )
    assert not batch.broken
    assert batch.rows["text"].fill_null("").to_list() == texts


@fuzz
@given(st.lists(awkward.map(lambda text: " ".join(text.splitlines())), max_size=8))
def test_no_line_of_csv_without_quotes_to_span_is_lost(lines):
    lines = [f"{number},{line}" for number, line in enumerate(lines)]
    batch = joined(list(read_delimited(["id,text\n", "\n".join(lines)])))
    texts = [*batch.rows["text"].drop_nulls(), *(row for _, row in batch.broken)]
    assert batch.rows.height + len(batch.broken) + "".join(texts).count("\n") == len(lines)


@fuzz
@given(st.lists(st.dictionaries(awkward, values, max_size=3), max_size=4), st.integers(1, 30))
def test_a_json_list_gives_back_what_was_written_wherever_blocks_end(rows, size):
    assert list(Document(blocks(json.dumps(rows, indent=size % 3 or None), size))) == rows


@fuzz
@given(st.lists(st.tuples(st.integers(-(10**25), 10**25), awkward, st.lists(awkward, max_size=2))))
def test_json_lines_keep_whole_numbers_texts_and_nested_values(rows):
    lines = as_lines({"id": id_, "text": text, "links": inner} for id_, text, inner in rows)
    found = read_json([lines], lines=True, columns=["id", "text", "links"], wires=False)
    cells = [row for batch in found for row in batch.rows.rows()]
    assert [(int(id_), text, json.loads(inner)) for id_, text, inner in cells] == rows


@fuzz
@given(st.integers(8 * 10**8, 4 * 10**9), st.integers(-48, 56))
def test_times_come_back_from_any_zone(seconds, quarters):
    at = datetime.fromtimestamp(seconds, UTC)
    local = at.astimezone(timezone(timedelta(minutes=15 * quarters)))
    texts = pl.Series([str(seconds), *map(local.strftime, FORMS)])
    assert StampReader().read(texts)["at"].to_list() == [at] * len(texts)


@fuzz
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=5), st.sampled_from(",. '"))
def test_numbers_come_back_with_any_marks(cents, thousands):
    marks = str.maketrans({",": thousands, ".": "." if thousands == "," else ","})
    texts = pl.DataFrame({"x": [f"{each / 100:,.2f}".translate(marks) for each in cents]})
    assert NumberReader().read(texts)["x"].to_list() == [each / 100 for each in cents]


@fuzz
@given(st.lists(st.text("0123456789٣３-+/.,: TZeEKMar%()") | awkward, min_size=1, max_size=8))
def test_any_cell_is_a_value_or_null_or_a_question(cells):
    texts = pl.Series("x", cells)
    assert len(counts(texts)) == len(cells)
    with contextlib.suppress(InputError):
        assert StampReader("Europe/Berlin").read(texts).height == len(cells)
    with contextlib.suppress(InputError):
        assert NumberReader().read(texts.to_frame())["x"].is_finite().all()


SAMPLES = TWEETS | COMMENTS | NEWS | {name: content for name, (_, content) in VENDORS.items()}
SPLICES = [*b'" , ; \n \0 \xff [ ] { } null -1 1e999 99999999999999999999 \\ud83d <'.split(b" ")]


def damaged(content, chance):
    for _ in range(chance.randint(1, 3)):
        at, other = (chance.randrange(len(content) + 1) for _ in range(2))
        splice = chance.choice([b"", content[other : other + 20], *chance.sample(SPLICES, 3)])
        content = content[:at] + splice + content[at + chance.choice((0, 1, 8)) :]
    return content


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(name, write, store):
    content, chance = SAMPLES[name], random.Random(name)
    content = content.encode() if isinstance(content, str) else content
    for _ in range(3 * ROUNDS):
        path = write(damaged(content, chance))
        try:
            assert preview_file(store, path, ImportOptions(coin="BTC")).read
        except InputError as error:
            assert str(error).startswith(str(path))
