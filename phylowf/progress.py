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
    """Yield the items, and now and then log how many are done."""
    progress = Progress()
    for done, item in enumerate(items):
        progress("%d of %d %s", done, len(items), what)
        yield item
