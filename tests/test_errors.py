import json
from types import SimpleNamespace

import pytest

from crowdtape import errors

GIT = {"url": "https://git.example/c", "vcs_info": {"vcs": "git", "commit_id": "abc"}}


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        (None, ".[cluster]"),
        ({"url": "file:///c", "dir_info": {}}, ".[cluster]"),
        ({"url": "file:///c.whl", "archive_info": {}}, "crowdtape[cluster] @ file:///c.whl"),
        (GIT, "crowdtape[cluster] @ git+https://git.example/c@abc"),
    ],
)
def test_an_extra_comes_from_where_crowdtape_came_from(monkeypatch, source, wanted):
    installed = SimpleNamespace(read_text=lambda _: source and json.dumps(source))
    monkeypatch.setattr("importlib.metadata.distribution", lambda _: installed)
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(errors.InputError) as raised:
        errors.require("ray", extra="cluster", by="A cluster")
    assert str(raised.value).endswith(f'pip install "{wanted}"')
