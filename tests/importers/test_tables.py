"""One table in every format, packing and dialect."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import polars as pl
import pytest

from crowdtape.errors import InputError
from crowdtape.importers.files import zstd
from crowdtape.importers.tables import read_table
from crowdtape.records import POSTS, REJECTS
from tests.importers.samples import as_csv, as_lines, as_workbook, comments

ROWS = [
    {"date": "2021-03-13", "author": "Zoë", "text": 'Up, "they" say; 🚀\nmore'},
    {"date": "2021-03-14", "author": "007", "text": "=1+1 | \\n"},
]
CSV, TABLE = as_csv(ROWS, lineterminator="\n"), pl.DataFrame(ROWS)
HEADER, BODY = CSV.split("\n", 1)


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def long_window(content):
    """As Reddit's dumps are packed, which zstd refuses to unpack by default."""
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(content) + packer.flush()
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress(packed)
    return packed


FORMS = {
    "CSV": CSV,
    **{f"CSV with {mark!r}": as_csv(ROWS, delimiter=mark) for mark in ";\t|"},
    "every cell quoted": as_csv(ROWS, quoting=1),
    "carriage returns": as_csv(ROWS, lineterminator="\r"),
    "no last line end": CSV.rstrip(),
    "empty lines": f"\n{HEADER}\n\n{BODY}  \n,,\n",
    "titles": f"My posts,,\nExported: today\n\n{CSV}",
    "a line that names the delimiter": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "a fence": f"```csv\n{CSV}```\n",
    "a byte order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "JSON Lines": as_lines(ROWS),
    "a JSON list": json.dumps(ROWS, indent=2),
    "JSON values one after another": "".join(json.dumps(row, indent=2) for row in ROWS),
    "a page of an API": json.dumps({"count": 2, "results": ROWS}),
    **{
        f"pandas, by {orient}": TABLE.to_pandas().to_json(orient=orient)
        for orient in ("columns", "index", "split", "table")
    },
    "Parquet": (lambda file: TABLE.write_parquet(file) or file.getvalue())(io.BytesIO()),
    "Feather": TABLE.write_ipc(None).getvalue(),
    "gzip in two parts": gzip.compress(CSV[:30].encode()) + gzip.compress(CSV[30:].encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zip": zipped({"__MACOSX/._a.csv": "x", "read me.md": "x", "folder/a.csv": CSV}),
}


@pytest.mark.parametrize("form", FORMS)
def test_content_tells_the_format_whatever_the_name(form, write):
    assert read_table(write(FORMS[form], "ファイル .CSV")).select(TABLE.columns).equals(TABLE)


def test_zstd_with_a_long_window(write):
    assert read_table(write(long_window(as_lines(ROWS).encode()))).equals(TABLE)


def test_a_workbook_gives_its_one_sheet_with_a_table(write):
    rows = [["date", "text"], ["2021-03-13", 'Up, "they"\nsay'], ["2021-03-14", 7]]
    table = read_table(write(as_workbook(Notes=[["Read me"]], Posts=rows)))
    assert table["text"].to_list() == ['Up, "they"\nsay', "7"]


def test_a_stray_quote_swallows_no_other_row(bring, held):
    texts = ('"Never closed', "Plain", 'Five" wide', '"Said "so" then"', "Too, many", '"A\nB"')
    result = bring("date,text\n" + "".join(f"2021-03-1{n},{t}\n" for n, t in enumerate(texts)))
    assert held(POSTS, "text") == ["Plain", 'Five" wide', 'Said "so" then', "A\nB"]
    assert result.rejected == 2
    assert set(held(REJECTS, "row")) == {'2021-03-10,"Never closed', "2021-03-14,Too, many"}


def test_a_bad_line_of_json_is_kept_aside_and_the_rest_are_read(bring, held):
    good = as_lines(comments(range(2)))
    result = bring(f'{good}{{"id": "cut\n7\n{as_lines(comments([2]))}')
    assert result.added == 3
    assert dict(held(REJECTS, "row", "reason")) == {
        '{"id": "cut': "the line is not valid JSON",
        "7": "it is not a JSON object",
    }


def test_half_an_emoji_spoils_no_text(bring, held):
    bring(as_lines([comments([1])[0] | {"body": "Up \ud83d"}]))
    assert held(POSTS, "text") == ["Up \ufffd"]


def test_another_encoding_is_asked_for_and_never_guessed(bring, held):
    content = "date,text\n2021-03-13,Up\n2021-03-14,Café €5\n".encode("cp1252")
    (reason,) = bring(content).reasons
    assert "--encoding" in reason
    assert bring(content, encoding="cp1252").added == 1
    assert held(POSTS, "text") == ["Up", "Café €5"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("date,text\n", "no rows"),
        ("[]", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "not text"),
        ("<!doctype html><p>Not found", "feed"),
        ('[{"date": 1},\n{"date" 2}]', "not valid JSON at line 2"),
        ("date,text\nsoon,Hello\n", "its time cannot be read"),
        (zipped({"a.png": "x", "b.png": "x"}), "holds no file"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "several tables"),
        (zipped({"xl/workbook.xml": "<"}), "workbook is damaged"),
    ],
    ids=range(10),
)
def test_a_useless_file_is_refused_by_name_and_makes_no_store(content, cause, bring, store):
    with pytest.raises(InputError, match=rf"file\.csv: .*{cause}"):
        bring(content)
    assert not store.exists


@pytest.mark.parametrize("form", ["Parquet", "Feather", "a JSON list", "bzip2", "xz", "zip"])
def test_a_file_that_is_cut_short_is_refused(form, write):
    with pytest.raises(InputError, match=r"file\.csv: .*copy"):
        read_table(write(FORMS[form][:-9]))
