import pytest

from crowdtape.importers.importing import import_file
from crowdtape.importers.request import ImportOptions


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a file."""

    def write(content, name="file.csv"):
        path = tmp_path / "files" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def bring(store, write):
    """Import text or bytes as a file, and give what became of it."""

    def bring(content, file="file.csv", **options):
        return import_file(store, write(content, file), ImportOptions(model="vader", **options))

    return bring


@pytest.fixture
def held(store):
    """Some columns of the stored rows of a table, in time order: tuples, or values if just one."""

    def held(table, *columns):
        rows = store.scan(table).sort(table.time, *table.key).select(columns).collect()
        return rows.rows() if len(columns) > 1 else rows.to_series().to_list()

    return held
