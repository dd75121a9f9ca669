"""Progress messages for long loops."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
_SECONDS_BETWEEN_MESSAGES = 15


class Progress:
    """Logs a message only if the work has been silent for a while."""

    def __init__(self) -> None:
        self._last_message = time.monotonic()

    def __call__(self, message: str, *values: object) -> None:
        if time.monotonic() - self._last_message > _SECONDS_BETWEEN_MESSAGES:
            logger.info(message, *values)
            self._last_message = time.monotonic()


def reported(items: Sequence[Item], what: str) -> Iterator[Item]:
    """Yield the items, and now and then log how many are done, and the time that is left."""
    progress, began = Progress(), time.monotonic()
    for done, item in enumerate(items):
        if done:
            left = (time.monotonic() - began) * (len(items) - done) / done
            progress("%d of %d %s, %s left", done, len(items), what, roughly(left))
        yield item


def roughly(seconds: float) -> str:
    """Such as `about 12 minutes`."""
    if seconds < 60:
        return "under a minute"
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"about {seconds / size:.0f} {unit}"
    return "about a minute"
