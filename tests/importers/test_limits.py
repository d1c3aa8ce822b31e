"""Files beyond a limit are refused in a process whose CPU time is capped and memory measured."""

import gzip
import io
import zipfile

import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from crowdtape.importers.limits import DEEPEST, LONGEST_DAMAGE, WIDEST
from crowdtape.records import POSTS, REJECTS
from tests.importers.samples import as_lines, as_workbook, comments

MEGABYTE = 1 << 20
HEADER, ROW = "date,text\n", "2021-03-14,Hello\n"
LONG_ROW = pa.table({"date": ["2021-03-14"], "text": ["a" * MEGABYTE]})


def endless(start, part):
    """`start` and then 4 GB of `part`, in an archive of a few megabytes."""
    block = gzip.compress(part.encode() * (MEGABYTE // len(part)))
    return gzip.compress(start.encode()) + block * 4096


def swollen_workbook():
    content = io.BytesIO(as_workbook(Sheet1=[["date", "text"], ["2021-03-14", "Hello"]]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings2.xml", bytes(100 * MEGABYTE))
    return content.getvalue()


def swollen_parquet():
    content = io.BytesIO()
    with pyarrow.parquet.ParquetWriter(content, LONG_ROW.schema, compression="zstd") as writer:
        for _ in range(100):
            writer.write_table(LONG_ROW)
    return content.getvalue()


def repeated_text():
    """A table whose one long text stands for 4 GB."""
    texts = pa.DictionaryArray.from_arrays([0] * 4096, ["a" * MEGABYTE])
    return pa.table({"date": ["2021-03-14"] * len(texts), "text": texts})


def coded_parquet(**options):
    content = io.BytesIO()
    pyarrow.parquet.write_table(repeated_text(), content, compression="zstd", **options)
    return content.getvalue()


def feather(table, times=1):
    content, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_file(content, table.schema, options=options) as writer:
        for _ in range(times):
            writer.write_table(table)
    return content.getvalue()


def viewed_feather():
    return pl.DataFrame(LONG_ROW)[[0] * 400].write_ipc(None).getvalue()


BEYOND = {
    "a row of CSV": (lambda: endless(f"{HEADER}{ROW}2021-03-14,", "a"), "is longer than"),
    "a line of JSON": (lambda: endless(as_lines(comments([1, 2])) + '{"body":"', "a"), "longer"),
    "an item of a list": (lambda: endless('[{"text": "', "a"), "is longer than"),
    "a feed": (lambda: endless("<rss><channel>", "<a>"), "is longer than"),
    "nesting": (lambda: endless("[", "["), f"more than {DEEPEST} levels"),
    "empty lines": (lambda: endless(HEADER + ROW, "\n"), "unpacks to more than"),
    "rows": (lambda: endless(HEADER, f"2021-03-14,{'a' * 4000}\n"), "unpacks to more than"),
    "a workbook": (swollen_workbook, "unpacks to more than"),
    "Parquet": (swollen_parquet, "unpacks to more than"),
    "a dictionary in Parquet": (lambda: coded_parquet(store_schema=False), "unpacks to more than"),
    "categories in Parquet": (coded_parquet, "unpacks to more than"),
    "Feather": (lambda: feather(LONG_ROW, 100), "unpacks to more than"),
    "categories in Feather": (lambda: feather(repeated_text()), "unpacks to more than"),
    "views in Feather": (viewed_feather, "unpacks to more than"),
    "columns": (lambda: ",".join(f"c{n}" for n in range(WIDEST + 1)), f"{WIDEST:,} columns"),
    "keys": (lambda: as_lines([dict.fromkeys(range(WIDEST + 1))] * 2), f"{WIDEST:,} columns"),
    "damage": (
        lambda: HEADER + ROW * 200 + "a,b,c\n" * 2 * LONGEST_DAMAGE,
        f"{LONGEST_DAMAGE:,} rows in succession",
    ),
}


@pytest.mark.parametrize("what", BEYOND)
def test_a_file_beyond_a_limit_is_refused(what, fork, write, store):
    make, cause = BEYOND[what]
    (((end,), _),) = fork([["command", "import", write(make()), "--model", "vader"]], store.root)
    assert end["status"] == 2
    assert cause in end["said"]
    assert "which is the limit" in end["said"]
    assert end["megabytes"] < 600


def test_a_line_that_is_nested_too_deep_is_set_aside(bring, held):
    deep = '{"body": ' + "[" * 10**5 + "]" * 10**5 + "}\n"
    result = bring(as_lines(comments([1, 2])) + deep)
    assert (result.added, held(REJECTS, "reason")) == (
        2,
        [f"it is nested more than {DEEPEST} levels deep, which is the limit"],
    )


def test_categories_in_feather_are_well_within_them(bring, held):
    rows = pl.DataFrame({"date": "2021-03-14", "text": "Hello"}).cast(pl.Categorical)
    bring(rows.write_ipc(None).getvalue())
    assert held(POSTS, "text") == ["Hello"]


def test_a_text_of_megabytes_is_well_within_them(bring, held):
    text = "word\n" * 500_000
    bring(f'{HEADER}{ROW}2021-03-15,"{text}"\n')
    assert held(POSTS, "text") == ["Hello", text]
