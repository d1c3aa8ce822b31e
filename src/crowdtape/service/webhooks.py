"""Posting an alert to a webhook, in a form in which no stranger's words can ping anyone."""

import html
import re
import time
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import httpx
from pydantic import AfterValidator, SecretStr

from crowdtape.sources.options import Section
from crowdtape.sources.replies import Reply
from crowdtape.store.store import utc_now

WAITS = (1, 4)
"""Seconds before each further try. After those, the alert waits for the next round."""
LONGEST_WAIT = 30
LONGEST_TEXT = 900
NO_WIDTH = "\u200b"


def _web_address(url: SecretStr) -> SecretStr:
    if not re.fullmatch(r"https?://[^\s/]+\S*", url.get_secret_value()):
        raise ValueError("it must start with http:// or https://")
    return url


class Webhook(Section):
    """Where alerts are posted."""

    url: Annotated[SecretStr, AfterValidator(_web_address)]
    """It is a secret, and never reaches logs, the store or pages."""
    format: Literal["json", "slack", "discord"] = "json"
    """The shape of the message."""


def payload(alert: Mapping[str, Any], form: str) -> dict[str, Any]:
    """The body that `form` expects for an alert with a `text`."""
    text = alert["text"][:LONGEST_TEXT].replace("@", f"@{NO_WIDTH}")
    if form == "slack":
        quoted = html.escape(text, quote=False)
        return {"text": quoted, "mrkdwn": False, "parse": "none", "unfurl_links": False}
    if form == "discord":
        quoted = re.sub(r"(https?://\S+)|([\\*_~`|<\[\]#])", _escape_markdown, text)
        return {"content": quoted, "allowed_mentions": {"parse": []}}
    return {**alert, "text": text.replace("<!", f"<{NO_WIDTH}!")}


def deliver(
    hook: Webhook, alert: Mapping[str, Any], *, sleep: Callable[[float], None] = time.sleep
) -> str | None:
    """Post `alert`, trying again after a passing fault. Gives None, or why it did not arrive."""
    for wait in (*WAITS, None):
        try:
            reply = httpx.post(hook.url.get_secret_value(), json=payload(alert, hook.format))
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            fault, asked = type(error).__name__, 0.0  # Its message may hold the address.
        else:
            if reply.is_success:
                return None
            fault = f"status {reply.status_code}"
            asked = Reply(reply.url, reply.status_code, reply.headers).asked(utc_now())
            if reply.status_code not in (408, 429) and not reply.is_server_error:
                break
        if wait is None or asked > LONGEST_WAIT:
            break
        sleep(max(wait, asked))
    return fault


def _escape_markdown(found: re.Match[str]) -> str:
    return found[1] or f"\\{found[2]}"
