"""What a run says besides its progress: hints and the forecast first, and the verdicts last."""

import csv
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from phylowf.errors import in_prose
from phylowf.files.text import read_json, read_text
from phylowf.progress import roughly
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.words import counted, headline
from phylowf.workflow.failure import TOLD, mark_of
from phylowf.workflow.forecast import Forecast
from phylowf.workflow.manifest import Scope
from phylowf.workflow.notes import Notes

_MOST_ANSWERS = 10
# Of each likelihood stage that was forecast, by `label`; None if it does not start from nothing.
EXPECTED_SECONDS: dict[str, float | None] = {}


def label(dataset: str, subset: str = "all") -> str:
    return unquote(dataset if subset == "all" else f"{dataset} ({subset})")


def tell(notices: Iterable[tuple[str, str]], worded: Callable[[str], str] = str) -> None:
    """Print each dataset's notices, which the run's jobs then do not print again."""
    for dataset, text in notices:
        print(f"{label(dataset)}: {worded(text)}" if dataset else text, file=sys.stderr)
        if dataset:
            os.environ[TOLD] = os.environ.get(TOLD, "") + mark_of(dataset, text)


def tell_forecast(name: str, forecast: Forecast, cores: int, has_tasks: bool = False) -> None:
    """Args: has_tasks: Whether an earlier run has left some, whose share of the work is unknown."""
    if name not in EXPECTED_SECONDS:
        seconds = forecast.within(cores).wall_seconds
        EXPECTED_SECONDS[name] = None if has_tasks else seconds
        less = "; less time if it can use the tasks that an earlier run finished" * has_tasks
        print(
            f"{name}: the likelihood should take {roughly(seconds)}, and "
            f"{forecast.megabytes / 1000:.1f} GB in its largest job{less}",
            file=sys.stderr,
        )


def closing_lines(results: str, scopes: Mapping[str, Scope]) -> Iterator[str]:
    """Each verdict in a line, and where the report is. Whichever of them exist are current."""
    for dataset, scope in scopes.items():
        for error in Notes.read(Path(results, dataset)).errors:
            yield f"{label(dataset)}: {error}"
        for subset in scope:
            path = Path(results, dataset, "comparison", subset, "verdict.json")
            if path.exists():
                verdict = Verdict.from_json(read_json(path))
                yield f"{label(dataset, subset)}: {headline(verdict)}"
                named = [own for own in verdict.answers if own["name"]][:_MOST_ANSWERS]
                yield from (f"  {own['question']} {own['answer']}." for own in named)
                if verdict.set_aside:
                    yield f"  Set aside for the recommended tree: {in_prose(verdict.set_aside, 4)}."
                if verdict.answers:
                    yield f"  Why: {path.with_name('answers.md')}"
        yield from _dependent_clades(Path(results, dataset), label(dataset))
    if (report := Path(results, "report.html")).exists():
        yield f"Report: {report}"


def _dependent_clades(folder: Path, name: str) -> Iterator[str]:
    if not (path := folder / "comparison/sensitivity.tsv").exists():
        return
    rows = csv.DictReader(read_text(path).splitlines(), delimiter="\t")
    if clades := {row["taxa"] for row in rows if row["depends"] == "True"}:
        yield (
            f"{name}: the analysis changes the support of {counted(len(clades), 'clade')}; see "
            f"{path}."
        )
