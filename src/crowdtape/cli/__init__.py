"""The `crowdtape` command: one subcommand for each module in `commands`."""

import atexit
import gc
import importlib
import pkgutil
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from crowdtape.cli import commands
from crowdtape.cli.groups import flattened
from crowdtape.cli.output import INTERRUPTED, say
from crowdtape.errors import CrowdtapeError
from crowdtape.store.reopening import reopening


def build_app() -> typer.Typer:
    """Gather the commands. Their modules import libraries only when they run."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for module in pkgutil.iter_modules(commands.__path__):
        group: typer.Typer = importlib.import_module(f"{commands.__name__}.{module.name}").app
        name = module.name.rstrip("_")
        for command in group.registered_commands:
            command.callback = command.callback and flattened(command.callback)
        if len(group.registered_commands) == 1:
            (command,) = group.registered_commands
            command.name = name
            app.registered_commands.append(command)
        else:
            app.add_typer(group, name=name, no_args_is_help=True)
    return app


def main() -> None:
    """Run the command line. A fault that the user can put right is one message and status 2."""
    # A third of a short command's time would go on searching imported libraries for garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        status = reopening(lambda: build_app()(prog_name="crowdtape", standalone_mode=False))
    except CrowdtapeError as error:
        say(f"Error: {error}")
        status = 2
    except typer.TyperException as error:
        _explain(error)
        status = 2
    if status == INTERRUPTED:
        say("Stopped. What was committed is safe: run the command again to finish.")
    sys.exit(status or 0)


def _explain(error: typer.TyperException) -> None:
    """Word a wrong command line like any other fault. A bare group has printed its help instead."""
    if cause := " ".join(error.format_message().replace("Value error, ", "").split()):
        command = getattr(getattr(error, "ctx", None), "command_path", "crowdtape")
        say(f"Error: {cause}{'' if cause[-1] in '.?' else '.'} See `{command} --help`.")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(version("crowdtape"))
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Record what the crowd says about crypto, forecast from it, and keep score."""
