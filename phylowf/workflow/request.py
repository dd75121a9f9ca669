"""What `phylowf run` or `phylowf audit` asks for, as a configuration file among the results."""

import hashlib
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from phylowf.errors import UserError
from phylowf.files.text import encoded, write_text
from phylowf.workflow.configuration import load_configuration, name_of
from phylowf.workflow.failure import is_present
from phylowf.workflow.fingerprints import Fingerprints
from phylowf.workflow.flags import settings_of, with_flags
from phylowf.workflow.folder import Folder
from phylowf.workflow.messages import tell
from phylowf.workflow.registry import FILE_SETTINGS, STAGES
from phylowf.workflow.schema import SCHEMA, typed
from phylowf.workflow.start import start

_OPENING = "# phylowf wrote this configuration. To repeat the run:"
_FOR_THE_VERDICT = "symmetry", "likelihood"


@dataclass(frozen=True)
class Request:
    """
    Attributes:
        shared: The settings of the whole run.
        files: For each further setting, the suffix and the text of a file that it is to name.
        is_unnamed: Whether the dataset took its name from its file.
        remarks: What an audited run did, and what phylowf does otherwise.
    """

    command: str
    name: str
    shared: dict[str, Any]
    settings: dict[str, Any]
    files: Mapping[str, tuple[str, str]]
    is_unnamed: bool
    remarks: list[str]

    @classmethod
    def of(cls, command: str, arguments: Mapping[str, Any]) -> Self:
        """From the parsed flags, which go before what an audited run says."""
        given, files = settings_of(arguments), dict[str, tuple[str, str]]()
        remarks = []
        if command == "run":
            name = name_of(Path(arguments["alignment"]).absolute())
            settings = {"alignment": arguments["alignment"]} | given
        else:
            from phylowf.audit.dataset import audit_of  # slow to import

            audit = audit_of(arguments["prefix"], arguments["alignment"])
            name, (settings, files) = audit.name, audit.overridden(given)
            remarks = [audit.summary, *audit.notes]
            tell(("", text) for text in remarks)
        asked = (name for name, stage in STAGES.items() if any(map(settings.get, stage.asked_by)))
        stages = [*_FOR_THE_VERDICT, *asked, *settings.get("stages", ())]
        settings["stages"] = list(dict.fromkeys(stages))
        settings.setdefault("general_model", "model_test" in stages)  # no status rests on it
        shared = {key: arguments[key] for key in ("results", "seed") if arguments[key]}
        name, is_unnamed = arguments["name"] or name, not arguments["name"]
        return cls(command, name, shared, settings, files, is_unnamed, remarks)

    @property
    def results(self) -> Path:
        return Path(self.shared.get("results", "results")).expanduser()

    def rehearse(self, scratch: Path) -> Path:
        """Write the configuration elsewhere, for a dry run, and return its path."""
        values = self._values(self._write_files(scratch, []))
        load_configuration([], values, f"phylowf {self.command}")
        write_text(path := scratch / "dry_run.yaml", self._text(values, path))
        return path

    def begin(self) -> Path:
        """Take the results folder, and return the configuration's path there.

        Until the input has passed every check, the configuration of the last run stays.
        """
        folder, name, new = Folder(self.results), f"{encoded(self.name)}.yaml", list[Path]()
        path = folder.root / name
        if is_present(path) and not path.read_bytes().startswith(_OPENING.encode()):
            raise UserError(
                f"{path} is not phylowf's, and is in its way. Give --name or --results."
            )
        try:
            folder.check_writable(f"{path.stem}.inputs/file")
            values = self._values(self._write_files(path.with_suffix(".inputs"), new))
            configuration = load_configuration([], values, f"phylowf {self.command}")
            _, notices = start(Fingerprints(configuration), self.is_unnamed, folder)
        except BaseException:
            for file in new:
                folder.remove(str(file.relative_to(folder.root)))
            raise
        tell(notices, with_flags)
        text = self._text(values, path)
        if is_present(path) and path.read_bytes() != text.encode():
            folder.set_aside(name)
        write_text(path, text)
        return path

    def _write_files(self, folder: Path, new: list[Path]) -> dict[str, str]:
        """Their names hold a digest, so that no run changes a file that another has used."""
        paths = {}
        for key, (suffix, text) in self.files.items():
            path = folder / f"{key}.{hashlib.sha256(text.encode()).hexdigest()[:8]}{suffix}"
            if not is_present(path):
                write_text(path, text)
                new.append(path)
            paths[key] = str(path)
        return paths

    def _values(self, files: Mapping[str, str]) -> dict[str, Any]:
        return dict(
            typed(self.shared | {"datasets": {self.name: {**self.settings, **files}}}, SCHEMA)
        )

    def _text(self, values: dict[str, Any], path: Path) -> str:
        dataset = {
            key: _seen_from(path.parent, value) if key in FILE_SETTINGS else value
            for key, value in values["datasets"][self.name].items()
        }
        written = yaml.safe_dump(
            values | {"datasets": {self.name: dataset}},
            allow_unicode=True,
            default_flow_style=None,
            sort_keys=False,
        )
        lines = [f"{_OPENING} phylowf --configfile {shlex.quote(str(path))}"]
        lines += [f"# {remark}" for remark in self.remarks]
        return "".join(f"{''.join(filter(str.isprintable, line))}\n" for line in lines) + written


def _seen_from(folder: Path, value: Any) -> Any:
    """A path within the working directory is made relative, so that the two can move together."""
    if not isinstance(value, str):
        return value
    path, here = Path(value).expanduser().resolve(), Path.cwd().resolve()
    is_inside = path.is_relative_to(folder.resolve()) or (
        path.is_relative_to(here) and folder.resolve().is_relative_to(here)
    )
    return os.path.relpath(path, folder.resolve()) if is_inside else str(path)
