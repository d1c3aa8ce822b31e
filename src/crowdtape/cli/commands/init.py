"""`crowdtape init`."""

from typing import Annotated

import typer
from typer import Option

from crowdtape.cli.options import SettingsFile
from crowdtape.errors import InputError

app = typer.Typer()


@app.command()
def init(
    settings: SettingsFile = None,
    print_: Annotated[bool, Option("--print", help="Print the file instead.")] = False,
) -> None:
    """Write a settings file that explains every setting. Nothing needs one to start."""
    from crowdtape.service.config import settings_file
    from crowdtape.settings import settings_path

    if print_:
        print(settings_file(), end="")
        return
    path = settings_path()
    if path.exists():
        raise InputError(f"{path} is there already. Edit it, or see `crowdtape init --print`.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)  # It may come to hold keys.
        path.write_text(settings_file(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check --settings.") from error
    print(f"Wrote {path}")
