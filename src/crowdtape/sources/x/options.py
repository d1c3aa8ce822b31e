"""The `[x]` section of the settings."""

from pydantic import Field, SecretStr

from crowdtape.sources.options import OptIn, Seconds


class XOptions(OptIn):
    """X's filtered stream and recent search. X charges for every post."""

    token: SecretStr | None = None
    """The bearer token of your app."""
    daily_dollars: float = Field(default=1, ge=0)
    """Stop reading when a UTC day has cost this much."""
    monthly_dollars: float = Field(default=20, ge=0)
    """Stop reading when a calendar month has cost this much."""
    dollars_per_post: float = Field(default=0.005, gt=0)
    """What X charges for a post. Quoted and reposted posts that come with one count too."""
    filter: str = "lang:en"
    """Operators added to the keywords, such as "lang:en -is:retweet"."""
    idle_seconds: Seconds = 25
    """Reconnect after this much silence. X sends a heartbeat every 20 seconds."""
