"""`snakemake --logger phylowf`: a few lines of progress in place of the whole log.

Snakemake finds a plugin by its package's name, and imports it for every workflow. So phylowf itself
is imported only once the plugin is used.
"""

import sys
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        from phylowf.workflow.console import BriefConsole

        self._console = BriefConsole(is_quiet=bool(self.common_settings.quiet))

    def emit(self, record: LogRecord) -> None:
        try:
            if self.common_settings.dryrun:
                print(self.format(record))
            elif self._console.passes(record):
                print(self.format(record), file=sys.stderr)
        except Exception:
            self.handleError(record)

    def close(self) -> None:
        self._console.close()
        super().close()
