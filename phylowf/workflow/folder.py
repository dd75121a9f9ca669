"""Moving and removing files under the results, and never beyond them."""

import stat
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from phylowf.errors import UserError
from phylowf.files.text import checksum
from phylowf.workflow.failure import is_present, patiently

EARLIER = "_earlier"


class Folder:
    """The results folder. Paths are relative to it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.moved: list[str] = []

    def way_out(self, path: str) -> Path | None:
        """The first thing on the way to a path that could lead elsewhere, such as a link."""
        if Path(path).is_absolute() or ".." in Path(path).parts:
            return Path(path)
        above = (self.root / parent for parent in reversed(Path(path).parents[:-1]))
        return next((folder for folder in above if folder.is_symlink()), None)

    def check_writable(self, path: str) -> None:
        if link := self.way_out(path):
            raise UserError(
                f"{link} is a link, and phylowf writes through none. Remove the link, or set "
                "`results` to the place where the results should be."
            )

    def holds(self, path: str) -> bool:
        return not self.way_out(path) and is_present(self.root / path)

    def is_unchanged(self, path: str, written: str | None) -> bool:
        """Whether the file is still the one that had this checksum."""
        file = self.root / path
        is_plain = self.holds(path) and stat.S_ISREG(patiently(file.lstat).st_mode)
        return is_plain and written is not None and patiently(lambda: checksum(file)) == written

    def remove(self, path: str) -> None:
        if self.holds(path):
            (self.root / path).unlink()
            self._prune(path)

    def set_aside(self, path: str) -> None:
        """Move a file to this run's dated folder."""
        if self.holds(path):
            target = self.dated / path
            target.parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).rename(target)
            self.moved.append(path)
            self._prune(path)

    @cached_property
    def dated(self) -> Path:
        """A new folder for what is set aside."""
        self.check_writable(f"{EARLIER}/date")
        date = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
        names = (f"{date}_{number}" if number > 1 else date for number in count(1))
        folder = next(f for name in names if not (f := self.root / EARLIER / name).exists())
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _prune(self, path: str) -> None:
        with suppress(OSError):  # the first folder that is not empty
            for parent in Path(path).parents[:-1]:
                (self.root / parent).rmdir()
