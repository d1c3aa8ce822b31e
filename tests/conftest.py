import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("CROWDTAPE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With CROWDTAPE_NO_SKIPS set, a test that lacks its data or library fails."""
    report = yield
    if report.skipped and os.environ.get("CROWDTAPE_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real posts, news and prices."""
    if not DATA.is_dir():
        pytest.skip("set CROWDTAPE_DATA to the folder of real data")
    return DATA


@pytest.fixture(autouse=True)
def _never_the_users_store(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTAPE_STORE", str(tmp_path / "store"))
