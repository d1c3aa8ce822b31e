from datetime import UTC, datetime

import pytest

from crowdtape.errors import InputError
from crowdtape.studies.audit import read_signal


def read(tmp_path, text, **options):
    (tmp_path / "signal.csv").write_text(text)
    return read_signal(tmp_path / "signal.csv", **options)


@pytest.mark.parametrize(
    ("text", "options", "day", "hour"),
    [
        ("date,x\n2023-01-05,1\n", {}, 6, 0),
        ("timestamp,x\n2023-01-05 00:00:00,1\n", {}, 6, 0),
        ("timestamp,x\n2023-01-05 14:00,1\n", {}, 5, 14),
        ("at,x\n2023-01-05 22:00,1\n", {"time": "at", "timezone": "America/New_York"}, 6, 3),
        ("date,known_at,x\n2023-01-05,2023-01-09T00:00Z,1\n", {}, 9, 0),
        ("known_at,x\n2023-01-05,1\n", {}, 6, 0),
    ],
)
def test_when_a_row_is_known(tmp_path, text, options, day, hour):
    known_at = datetime(2023, 1, day, hour, tzinfo=UTC)
    assert read(tmp_path, text, **options).to_dicts() == [{"x": 1, "known_at": known_at}]


def test_several_values_and_blanks(tmp_path):
    signal = read(tmp_path, "date,a,b,c\n2023-01-05,1,,3\n", values=["c", "b"])
    assert signal.drop("known_at").to_dicts() == [{"c": 3, "b": None}]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,2\n", {}, "Name them with --time and --value"),
        ("date,x\n2023-01-05,1\nsoon,2\n", {}, "time of row 2"),
        ("date,x\n2023-01-05,1\n2023-01-06,up\n", {"values": ["x"]}, "'up' in row 2"),
        ("date,x\n2023-01-05,1\n", {"values": ["x", "z"]}, "no column named 'z'"),
    ],
)
def test_bad_files_are_named(tmp_path, text, options, message):
    with pytest.raises(InputError, match=f"signal.csv.*{message}"):
        read(tmp_path, text, **options)
