import json
import re
import tomllib
from pathlib import Path

import pytest

from crowdtape.errors import InputError
from crowdtape.service.config import Config, settings_file
from crowdtape.settings import Settings, sections


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTAPE_SETTINGS", str(tmp_path / "settings.toml"))
    monkeypatch.delenv("CROWDTAPE_STORE")
    return lambda text, encoding="utf-8": (tmp_path / "settings.toml").write_text(text, encoding)


def fields(model=Config, path=""):
    for name, field in model.model_fields.items():
        group = sections(model).get(name)
        yield from fields(group, f"{path}{name}.") if group else [(path + name, field)]


def test_the_file_lists_every_setting_at_its_default(write):
    write(settings_file())
    defaults = Config()
    uncommented = re.sub(r"(?m)^# (\w+ = )", r"\1", settings_file())
    listed = tomllib.loads(uncommented)
    for name, field in fields():
        assert field.description, name
        section, _, last = name.rpartition(".")
        assert last in (listed[section] if section else listed)
    write(re.sub(r'(?m)^\w+ = ""$', "", uncommented))
    assert Config() == defaults


@pytest.mark.parametrize(("name", "field"), dict(fields()).items(), ids=dict(fields()))
def test_the_manual_has_every_setting_with_its_default(name, field):
    docs = Path(__file__).parents[2] / "docs"
    if name.startswith("alerts."):
        assert f"`{name.removeprefix('alerts.')}`" in (docs / "dashboard.md").read_text()
        return
    rows = [line.split("|") for line in (docs / "settings.md").read_text().splitlines()]
    (default,) = (row[2].strip() for row in rows if len(row) == 5 and f"`{name}`" in row[1])
    if default.startswith("`") and default.endswith("`"):
        assert json.loads(default.strip("`")) == field.default


def test_the_environment_wins_field_by_field(write, monkeypatch):
    write('track = ["sol"]\n[x]\nenabled = true\ndaily_dollars = 3\n')
    monkeypatch.setenv("CROWDTAPE_X__DAILY_DOLLARS", "5")
    monkeypatch.setenv("CROWDTAPE_X__TOKEN", "12345")
    config = Config()
    assert (config.track, config.x.enabled, config.x.daily_dollars) == (["SOL"], True, 5)
    assert config.x.token.get_secret_value() == "12345"
    assert "12345" not in repr(config)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_store_is_named_from_where_the_file_is(write, tmp_path, encoding, newline):
    write(f'store = "données"{newline}[bluesky]{newline}enabled = false{newline}', encoding)
    assert Settings().store == tmp_path / "données"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("track = BTC", r"settings.toml is not TOML: .*line 1"),
        ('trak = ["BTC"]', r"no setting trak\. Did you mean track\?"),
        ('[x]\ntrack = ["BTC"]', r"Move track above the first \[section\]"),
        ("[blusky]\nenabled = false", r"Did you mean bluesky\?"),
        ('track = ["BTC", "not one"]', r"settings.toml, track\[2\] is wrong"),
        ("[service]\nerase_minutes = 2000", r"service.erase_minutes is wrong: .*720"),
        ("[service]\ncommit_seconds = inf", r"service.commit_seconds is wrong"),
        ('[x]\ntokn = "hunter2"', r"Did you mean x.token\?"),
        ('[x]\ntoken = ["hunter2"]', r"x.token is wrong"),
        ('store = ""', "store is empty"),
    ],
)
def test_a_fault_names_the_place_and_never_the_value(write, text, message):
    write(text)
    with pytest.raises(InputError, match=message) as raised:
        Config()
    assert "hunter2" not in str(raised.value)


def test_faults_of_the_environment_and_of_the_file_itself(write, monkeypatch):
    with pytest.raises(InputError, match=r"Cannot read the settings.*crowdtape init"):
        Config()
    write("# café", "cp1252")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        Config()
    write("")
    monkeypatch.setenv("CROWDTAPE_CANDLE_DAYS", "many")
    with pytest.raises(InputError, match="In the environment, candle_days is wrong"):
        Config()
    monkeypatch.setenv("CROWDTAPE_TRACK", "BTC")
    with pytest.raises(InputError, match=r"CROWDTAPE_TRACK.*JSON"):
        Config()
