"""Progress messages for long loops."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
_SECONDS_BETWEEN_MESSAGES = 15


def reported(items: Sequence[Item], what: str) -> Iterator[Item]:
    """Yield the items, and log how many are done whenever the loop has been silent for a while."""
    last_message = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_message > _SECONDS_BETWEEN_MESSAGES:
            logger.info("%d of %d %s", done, len(items), what)
            last_message = time.monotonic()
        yield item
