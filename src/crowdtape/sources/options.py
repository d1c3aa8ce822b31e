"""The settings that all sources share, and what a source's own `Options` are made from.

A section's docstring and each field's are their comments in the settings file.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Symbol = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{1,20}$", to_upper=True)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Address = Annotated[str, StringConstraints(pattern=r"^https?://[^\s/]+\S*$")]
Seconds = Annotated[float, Field(gt=0, le=7 * 86_400)]


class Section(BaseModel):
    """A group of settings, in which a misspelt name is an error."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True
    )


class Default(Section):
    enabled: bool = True
    """Whether to collect from this source."""


class OptIn(Section):
    enabled: bool = False
    """Whether to collect from this source."""


class Account(Section):
    """An account whose every post is kept."""

    network: Literal["bluesky", "mastodon", "x"]
    """Where the account is."""
    handle: Words
    """Such as "coindesk.com" or a DID on Bluesky, "name@server" on Mastodon, "CoinDesk" on X."""
    type: Literal["influencer", "media", "company"] = "influencer"
    """What kind of voice it is."""


class SourceOptions(Section):
    """What to collect. `catalogue.AllOptions` adds a section for each source."""

    track: list[Symbol] = Field(default=["BTC", "ETH"], min_length=1)
    """The coins to collect posts, news and candles of."""
    terms: list[Words] = ["crypto", "cryptocurrency", "stablecoin"]
    """More words or phrases that get a post kept, in any case."""
    accounts: list[Account] = []
    """Accounts whose every post is kept, each as {network = "", handle = "", type = ""}."""
    candle_days: int = Field(default=1100, ge=1)
    """Days of candles to fetch for a coin that has none yet."""
    candle_seconds: Seconds = 60
    """Time between two looks for a newly finished candle."""
