"""What is done once, before Snakemake looks at the results.

Whatever is out of date is taken out of its way, so that it finds those outputs missing and makes
them, and never removes a file itself that could not be made again.
"""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from phylowf.errors import UserError, listing
from phylowf.files.text import encoded
from phylowf.workflow import claim
from phylowf.workflow.adoption import ORIGIN, adopt
from phylowf.workflow.configuration import Configuration
from phylowf.workflow.fingerprints import Fingerprints
from phylowf.workflow.folder import Folder
from phylowf.workflow.lock import LOCK, lock
from phylowf.workflow.manifest import DESCRIPTION, SECTION, Description, Receipt
from phylowf.workflow.registry import STAGE_OF, STAGES, STEPS, results_of, with_borrowed
from phylowf.workflow.stages.alignment import WRITTEN_SUBSETS
from phylowf.workflow.survey import Survey

Notice = tuple[str, str]  # a dataset's folder or nothing, and a few sentences


def start(
    fingerprints: Fingerprints, is_unnamed: bool = False, folder: Folder | None = None
) -> tuple[Survey, list[Notice]]:
    """Take the results folder, and return its survey and what the user should be told.

    Args:
        is_unnamed: Whether the one dataset took its name from its file.
        folder: The results, if the caller has more to set aside with them.
    """
    configuration = fingerprints.configuration
    folder = folder or Folder(Path(configuration.results))
    datasets = [encoded(name) for name in configuration.datasets]
    _refuse_foreign_folders(folder, datasets)
    new = [dataset for dataset in datasets if not (folder.root / dataset / DESCRIPTION).exists()]
    hints = check_datasets(configuration, new)

    lock(folder.root)
    claim.end_earlier_runs(folder.root)
    adopt(folder)
    survey = Survey(fingerprints)
    earlier = {dataset: Description.read(folder.root / dataset) for dataset in datasets}
    changed = [dataset for dataset in datasets if earlier[dataset] != survey.descriptions[dataset]]
    outdated = {receipt.wildcards.get("dataset") for receipt in survey.stale}
    if is_unnamed:
        _refuse_namesake(folder, earlier[datasets[0]], survey.descriptions[datasets[0]])
    again = [d for d in datasets if d not in new and (d in changed or d in outdated)]
    hints += check_datasets(configuration, again)
    _protect_users_files(folder, configuration, survey)

    notices = _retire(folder, survey, earlier)
    for dataset in changed:
        survey.descriptions[dataset].write(folder.root / dataset)
    return survey, [*(("", notice) for notice in notices), *hints]


def check_datasets(configuration: Configuration, datasets: list[str]) -> list[Notice]:
    """Read their files, and return the hints that the user should have before any long job."""
    hints = []
    for dataset in datasets:
        from phylowf.workflow.preflight import check_dataset  # slow to import

        try:
            notes = check_dataset(configuration.settings(unquote(dataset)))
        except UserError as error:
            raise UserError(f"dataset '{unquote(dataset)}': {error}") from error
        hints += [(dataset, note) for note in notes]
    return hints


def _refuse_foreign_folders(folder: Folder, datasets: list[str]) -> None:
    for place in ("work/manifest", "work/runs", "work/logs"):
        folder.check_writable(f"{place}/file")
    _refuse_unmarked(folder, "work", [LOCK], "Set `results` to another folder")
    for name in datasets:
        folder.check_writable(f"{name}/work/manifest/file")
        marks = [f"{name}/{DESCRIPTION}", f"{name}/{ORIGIN}"]
        _refuse_unmarked(folder, name, marks, "Set `results`, or give the dataset another name")


def _refuse_unmarked(folder: Folder, name: str, marks: list[str], remedy: str) -> None:
    files = (path for path in (folder.root / name).rglob("*") if not path.is_dir())
    if not any(map(folder.holds, marks)) and any(file.suffix != ".unfinished" for file in files):
        raise UserError(
            f"{folder.root / name} exists, and does not hold phylowf's results. {remedy}."
        )


def _refuse_namesake(folder: Folder, earlier: Description | None, now: Description) -> None:
    if earlier and not _has_same_data(folder, earlier, now):
        raise UserError(
            f"{folder.root / encoded(now.name)} holds the results for {earlier.origin}, which has "
            f"the same name as {now.origin}. Give it another with --name, or name= after --config."
        )


def _has_same_data(folder: Folder, earlier: Description, now: Description) -> bool:
    """By its path, by its content, or by its place in a folder that has moved with the results."""
    before, after, around = Path(earlier.origin), Path(now.origin), folder.root.resolve().parent
    if before == after or earlier.inputs.get(earlier.origin) == now.inputs[now.origin]:
        return True
    place = after.relative_to(around).parts if after.is_relative_to(around) else ()
    return not before.exists() and before.parts[-len(place) :] == place


def _protect_users_files(folder: Folder, configuration: Configuration, survey: Survey) -> None:
    own = {path for receipt in (*survey.valid, *survey.stale) for path in receipt.outputs}
    for path in _planned_paths(configuration, survey):
        is_folder = path.endswith("/")
        folder.check_writable(f"{path}file" if is_folder else path)
        if not is_folder and path not in own and folder.holds(path):
            raise UserError(
                f"{folder.root / path} is where a result belongs, but phylowf did not write it. "
                "Move it, or set `results` to another folder."
            )
    root = folder.root.resolve()
    replaceable = {str(root / place) for path in own for place in (path, Path(path).parent)}
    for description in survey.descriptions.values():
        if inside := replaceable.intersection(description.inputs):
            raise UserError(
                f"{min(inside)} is among the results of a dataset of this run, which may replace "
                "it. Copy it elsewhere, and name the copy."
            )


def _planned_paths(configuration: Configuration, survey: Survey) -> Iterator[str]:
    """Outputs, and with a closing slash the folders of further files."""
    yield from (path for name in ("report", "provenance") for path in STEPS[name].outputs.values())
    yield from (STEPS["study"].outputs["table"].format(study=s) for s in configuration.studies)
    yield from STEPS["replication"].outputs.values() if configuration.replication else ()
    for dataset, description in survey.descriptions.items():
        # Which of these subsets there are may be for the alignment's own file to say.
        subsets = () if configuration.settings(description.name).distances else WRITTEN_SUBSETS
        paths = [SECTION, *(path for stage in STAGES.values() for path in stage.targets(subsets))]
        for subset, stages in description.scope.items():
            paths += results_of(stages, subset)
            paths += [f"alignment/{subset}.fasta", *_handed_on(stages, subset)]
            paths += [f"work/{subset}/", f"logs/{subset}/", f"figures/{subset}/"]
        yield from (f"{dataset}/{path}" for path in paths)


def _handed_on(stages: list[str], subset: str) -> Iterator[str]:
    """What only other steps ask for. The names of batches are not known before the plan."""
    steps = (step for name in with_borrowed(stages) for step in STAGES[name].steps)
    paths = (path for step in steps if not step.is_target for path in step.outputs.values())
    return (path.format(subset=subset) for path in paths if "{batch}" not in path)


def _retire(folder: Folder, survey: Survey, earlier: dict[str, Description | None]) -> list[str]:
    """Results move to a dated folder. What jobs only hand each other is removed, if unchanged."""
    keeps = any(_is_worth_keeping(receipt, folder, survey) for receipt in survey.stale)
    edited = []
    # Summaries go first, so that a kill leaves none of results that are gone.
    for receipt in sorted(survey.stale, key=_place, reverse=True):
        for path, written in receipt.outputs.items():
            is_unchanged = folder.is_unchanged(path, written)
            if written and folder.holds(path) and not is_unchanged:
                edited.append(path)
            if is_unchanged and not (keeps and _is_result(path)):
                folder.remove(path)
            else:
                folder.set_aside(path)
        if receipt.log:
            (folder.set_aside if keeps else folder.remove)(receipt.log)
        folder.remove(receipt.name)
    if not folder.moved:
        return []

    places = sorted({str(Path(*Path(path).parts[:2])) for path in folder.moved if _is_result(path)})
    for dataset, description in earlier.items():
        if description and (folder.dated / dataset).exists():
            description.write(folder.dated / dataset)
    notices = [f"Out of date, and moved to {folder.dated}: {listing(places or folder.moved, 6)}."]
    if edited:
        notices.append(f"Among them, changed since phylowf wrote them: {listing(edited, 3)}.")
    return notices


def _place(receipt: Receipt) -> tuple[bool, int]:
    stage = STAGE_OF.get(receipt.step)
    return "dataset" not in receipt.wildcards, stage.order if stage else 0


def _is_worth_keeping(receipt: Receipt, folder: Folder, survey: Survey) -> bool:
    only_restated = survey.has_key(receipt) and STEPS[receipt.step].is_summary
    return not only_restated and any(_is_result(p) and folder.holds(p) for p in receipt.outputs)


def _is_result(path: str) -> bool:
    first, second, *_ = *Path(path).parts, ""
    return first != "work" and second not in ("work", "logs")
