"""What a user can set from the environment."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    """Each field is read from `CROWDTAPE_<NAME>`."""

    model_config = SettingsConfigDict(env_prefix="CROWDTAPE_", env_ignore_empty=True)

    store: Path = Field(default_factory=lambda: user_data_path("crowdtape") / "store")
    """The folder that holds the tables."""
    coins: dict[str, list[str]] = {}
    """More coins to tag: each symbol, and the names that it goes by."""
