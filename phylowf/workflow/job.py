"""What every script and the Snakefile share: logging, and how a failure is shown."""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from phylowf.errors import UserError

logger = logging.getLogger("phylowf")

# Importing numba and pandas makes many objects and no garbage, so scripts import this module first.
gc.set_threshold(50_000)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show a user's mistake as one message. `PHYLOWF_DEBUG=1` brings its traceback back."""
    try:
        yield
    except UserError as error:
        if os.environ.get("PHYLOWF_DEBUG"):
            raise
        logger.error("Error: %s", error)
        sys.exit(2)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Send a script's messages, and its failure, to both the screen and the rule's log."""
    subject = " ".join([snakemake.rule, *(unquote(value) for value in snakemake.wildcards)])
    handlers: list[logging.Handler] = [
        logging.StreamHandler(),
        logging.FileHandler(snakemake.log[0], "w", "utf-8"),
    ]
    for handler in handlers:
        handler.setFormatter(logging.Formatter("[%(job)s] %(message)s", defaults={"job": subject}))
    logging.basicConfig(handlers=handlers, force=True)
    logging.captureWarnings(True)
    logger.setLevel(logging.INFO)
    try:
        with plain_errors():
            yield
    except Exception:
        logger.exception("This is a fault in phylowf. Please report it, with this log.")
        sys.exit(1)
    gc.freeze()  # spares the collection at exit
