import os
import subprocess
import sys

import polars as pl

from crowdtape.text.buffers import CHUNK_ROWS, map_chunks, with_nulls_of


def decoded(texts):
    def decode(data, offsets):
        return [bytes(data[offsets[i] : offsets[i + 1]]).decode() for i in range(len(offsets) - 1)]

    return [text for chunk in map_chunks(decode, texts) for text in chunk]


def test_a_sliced_column_of_several_pieces_comes_through_in_order():
    texts = [f"é{number}" * (number % 9) for number in range(3 * CHUNK_ROWS)]
    column = pl.Series(texts[:100]).append(pl.Series(texts[100:]))
    assert decoded(column.slice(7)) == texts[7:]


def test_columns_that_are_empty_null_or_categorical_are_read():
    assert decoded(pl.Series([], dtype=pl.String)) == []
    assert decoded(pl.Series([None, None])) == ["", ""]
    assert decoded(pl.Series(["a", None], dtype=pl.Categorical)) == ["a", ""]


def test_values_take_the_nulls_of_their_texts():
    assert with_nulls_of(pl.Series(["a", None]), pl.Series([1.0, 2.0])).to_list() == [1.0, None]


def run_kernel(folder, cache_home):
    """Whether a new process found the kernel compiled. A file in a folder's place stops root."""
    (folder / "__pycache__").touch()
    script = folder / "script.py"
    script.write_text(
        "from crowdtape.text.buffers import kernel\n"
        "double = kernel(lambda number: 2 * number)\n"
        "assert double(21) == 42\n"
        "print(bool(double.stats.cache_hits))"
    )
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"XDG_CACHE_HOME": str(cache_home), "HOME": str(cache_home)}
    return subprocess.check_output([sys.executable, script], env=environment, text=True).strip()


def test_a_read_only_package_caches_in_the_users_folder(tmp_path):
    assert [run_kernel(tmp_path, tmp_path / "home") for _ in range(2)] == ["False", "True"]


def test_kernels_run_where_nothing_can_be_written(tmp_path):
    (tmp_path / "home").touch()
    assert run_kernel(tmp_path, tmp_path / "home") == "False"
