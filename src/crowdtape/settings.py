"""What a user can set, in one TOML file and in the environment, which wins."""

import difflib
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import webencodings
from platformdirs import user_cache_path, user_config_path, user_data_path
from pydantic import BaseModel, Field, PlainValidator, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from crowdtape.errors import InputError

PREFIX = "CROWDTAPE_"
FILE_VARIABLE = f"{PREFIX}SETTINGS"


def _place(store: object) -> Path | str:
    """An address stays text, since a path would lose one of its slashes."""
    if not isinstance(store, Path | str):
        raise ValueError("Input should be a folder's path, or an address")
    return store if "://" in str(store) else Path(store)


class Settings(BaseSettings):
    """What every command reads. `service.config.Config` adds what only collection needs.

    A field is also read from `CROWDTAPE_<NAME>`, and one in a section from
    `CROWDTAPE_<SECTION>__<NAME>`. Each field's docstring is its comment in the settings file.
    """

    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_ignore_empty=True,
        env_nested_delimiter="__",
        extra="ignore",
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    store: Annotated[Path | str, PlainValidator(_place)] = Field(
        default_factory=lambda: user_data_path("crowdtape") / "store"
    )
    """The folder that holds the tables, or s3://bucket/prefix."""
    cache: Path = Field(default_factory=lambda: user_cache_path("crowdtape"))
    """The folder in which transformer models keep their outputs. It is safe to delete."""
    coins: dict[str, list[str]] = {}
    """More coins to tag: each symbol, and the names that it goes by, as {WIF = ["dogwifhat"]}."""
    token: SecretStr | None = None
    """The secret that the dashboard asks for. It needs one to listen beyond this machine."""

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            faults = dict.fromkeys(_explain(type(self), fault) for fault in error.errors())
            raise InputError(" ".join(faults)) from None
        except SettingsError as error:
            field = str(error).split('"')[1].upper()
            raise InputError(
                f'A value of {PREFIX}{field} cannot be read. Write it as JSON, like ["a", "b"].'
            ) from None

    @property
    def transformer_cache(self) -> Path:
        return self.cache.expanduser() / "transformers.sqlite"

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _read_file())


def settings_path() -> Path:
    """The file that CROWDTAPE_SETTINGS names, else the one in the user's settings folder."""
    named = os.environ.get(FILE_VARIABLE)
    return Path(named).expanduser() if named else user_config_path("crowdtape") / "settings.toml"


def _read_file() -> dict[str, Any]:
    path = settings_path()
    if not (path.exists() or os.environ.get(FILE_VARIABLE)):
        return {}
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
        values = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise InputError(
            f"Cannot read the settings in {path}: {error.strerror}. "
            "Check the path, or make the file with `crowdtape init`."
        ) from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not TOML: {error}. Mend that line; text needs quotes, as in "
            'track = ["BTC"].'
        ) from None
    if isinstance(store := values.get("store"), str) and "://" not in store:
        if not store.strip():
            raise InputError(f"In {path}, store is empty. Name a folder, or remove the line.")
        values["store"] = path.absolute().parent / Path(store).expanduser()
    return values


def _explain(model: type[BaseModel], fault: Mapping[str, Any]) -> str:
    """Say where a bad setting stands and what is wrong, without its value, which may be a key."""
    names = [part for part in fault["loc"] if isinstance(part, str)]
    variable = PREFIX + "__".join(names).upper()
    place = "the environment" if variable in os.environ else settings_path()
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    setting = "".join(parts).lstrip(".")
    if fault["type"] != "extra_forbidden":
        return f"In {place}, {setting} is wrong: {fault['msg'].removeprefix('Value error, ')}."
    known = _names(model)
    elsewhere = [name for name in known if name.rpartition(".")[2] == names[-1]]
    near = elsewhere[:1] if len(elsewhere) == 1 else difflib.get_close_matches(setting, known, n=1)
    hint = f"Did you mean {near[0]}?" if near else "`crowdtape init --print` lists them all."
    if near and "." in setting and "." not in near[0]:
        hint = f"Move {near[0]} above the first [section]."
    return f"In {place}, there is no setting {setting}. {hint}"


def sections(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    """The fields of `model` that are groups of settings."""
    kinds = {name: field.annotation for name, field in model.model_fields.items()}
    return {
        name: kind
        for name, kind in kinds.items()
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    }


def _names(model: type[BaseModel]) -> list[str]:
    inner = [f"{name}.{each}" for name, kind in sections(model).items() for each in _names(kind)]
    return [*model.model_fields, *inner]
