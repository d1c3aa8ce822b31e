"""The manual names every command, route and method, and nothing that does not exist."""

import re
from pathlib import Path

import pytest
from typer.main import get_command

import crowdtape
from benchmarks.interfaces import JOBS
from crowdtape.cli import build_app
from crowdtape.web.pages import PANELS

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
MANUAL = "\n".join(PAGES.values())


def commands(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*words, name))
        else:
            yield " ".join([*words, name]), command


COMMANDS = dict(commands(get_command(build_app())))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / file).resolve() if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[target].lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_command_route_and_method_is_in_the_manual():
    names = [name for name in COMMANDS if not name.startswith("export ")]
    names += [f"/api/{panel.name}`" for panel in PANELS]
    names += [f"`{name}(" for name in dir(crowdtape.Crowd) if not name.startswith("_")]
    assert [name for name in names if name not in MANUAL] == []


def test_every_command_that_ends_and_every_route_is_timed():
    timed = [f"{job.command} " for job in JOBS]
    untimed = {name for name in COMMANDS if not any(job.startswith(f"{name} ") for job in timed)}
    assert untimed == {"backfill", "demo", "run", "serve"}
    assert {panel.name for panel in PANELS} <= {job.route for job in JOBS}


def test_the_manuals_commands_take_the_options_it_gives_them():
    checked = 0
    for line in re.findall(r"crowdtape ([^`\n#|]+)", MANUAL):
        if name := next((name for name in COMMANDS if line.startswith(f"{name} ")), None):
            known = {
                each
                for param in COMMANDS[name].params
                for each in param.opts + param.secondary_opts
            }
            assert set(re.findall(r"--[a-z-]+", line)) <= known, line
            checked += 1
    assert checked > 30
