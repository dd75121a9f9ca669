"""The configuration: read, merged, checked against the schema and completed with its defaults.

This runs whenever Snakemake reads the Snakefile, so it imports nothing heavy.
"""

import copy
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from phylowf.errors import UserError, listing, with_suggestion
from phylowf.files.text import PathLike, read_text
from phylowf.workflow.registry import FILE_SETTINGS, STAGES, with_needs
from phylowf.workflow.schema import DATASET_KEYS, DEFAULT_STAGES, PIPELINE, SCHEMA, typed
from phylowf.workflow.settings import Settings
from phylowf.workflow.stages import replication

Layer = dict[str, Any]

_SOURCES = ("alignment", "distances", "download")
_RESERVED_NAMES = {
    "readme.md", "report.html", "figures", "provenance.json", "replication", "replication.tsv",
    "studies", "work", "_earlier",
}  # fmt: skip
_COMMAND_LINE = "--config"


@dataclass(frozen=True)
class Configuration:
    """config/schema.yaml describes the fields. `settings` gives a dataset's with their types."""

    results: str
    data_dir: str
    seed: int
    batch_seconds: float
    studies: dict[str, int]
    replication: bool
    datasets: dict[str, Layer]

    def settings(self, name: str) -> Settings:
        shared = {"seed": self.seed, "batch_seconds": self.batch_seconds}
        return Settings(self.datasets[name] | shared)


def load_configuration(
    files: Sequence[PathLike], options: Mapping[str, Any], source: str = _COMMAND_LINE
) -> Configuration:
    """Merge configuration files in order, and then `options`.

    Args:
        source: Where the options come from. On a command line with no file and no `alignment` or
            `distances`, the file is the shipped example.
    """
    options = dict(options)
    one_file = next((options[key] for key in _SOURCES[:2] if key in options), None)
    if not files and one_file is None and source == _COMMAND_LINE:
        files = [PIPELINE / "config/config.yaml"]
    merged: Layer = {"datasets": {}}
    for file in files:
        _merge(merged, _checked(_read_yaml(file), str(file), Path(file).absolute().parent))

    name = options.pop("name", None) if one_file is not None else None
    for_datasets = {key: options.pop(key) for key in list(options) if key in DATASET_KEYS}
    _merge(merged, _checked(options, source, Path.cwd()))
    if one_file is not None:
        name = name or name_of(one_file)
        merged["datasets"] = {name: merged["datasets"].get(name, {})}
    for_all = {"datasets": dict.fromkeys(merged["datasets"], for_datasets)}
    _merge(merged, _checked(for_all, source, Path.cwd()))
    return _whole(_defaults(SCHEMA["properties"]) | merged, listing(files) or source)


def as_typed(options: Mapping[str, Any], arguments: Sequence[str]) -> Layer:
    """Undo Snakemake's guess that an option, such as `outgroup=2023_02`, is a number."""
    texts = {key: text for key, _, text in (word.partition("=") for word in arguments)}
    return {
        key: texts[key] if key in texts and isinstance(value, int | float) else value
        for key, value in options.items()
    }


def _merge(merged: Layer, layer: Layer) -> None:
    for name, dataset in layer.pop("datasets", {}).items():
        merged["datasets"].setdefault(name, {}).update(dataset)
    merged |= layer


def _whole(values: Layer, place: str) -> Configuration:
    datasets = values["datasets"]
    if not datasets and not values["studies"]:
        raise UserError(f"{place}: there is no dataset. Add one under `datasets`.")
    if values["replication"] and (absent := set(replication.DATASETS) - set(datasets)):
        raise UserError(f"{place}: `replication` needs {listing(sorted(absent))} of papers.yaml.")
    if "recombination" in values["studies"] and not find_spec("msprime"):
        raise UserError(
            f"{place}: the study `recombination` needs msprime. Install phylowf's extra `studies`, "
            "as with pip install '.[studies]'."
        )
    for key in ("results", "data_dir"):
        values[key] = os.path.normpath(Path(values[key]).expanduser())
        if re.search("[{}]", values[key]):
            raise UserError(
                f"{place}: Snakemake cannot write to a path with braces; change `{key}`."
            )
    values["datasets"] = {
        name: _completed(name, dataset, values["data_dir"], f"{place}, dataset '{name}'")
        for name, dataset in datasets.items()
    }
    return Configuration(**values)


def name_of(path: object) -> str:
    return Path(Path(str(path)).name.removesuffix(".gz")).stem


class _Loader(yaml.SafeLoader):
    """It leaves values as text for `typed`, and refuses a key that is given twice."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in found if tag.endswith((":null", ":merge"))]
        for first, found in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for number, (key, _) in enumerate(node.value):
            if key.value in keys[:number]:
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' is given twice", key.start_mark
                )
        return super().construct_mapping(node, deep)


def _read_yaml(path: PathLike) -> Any:
    try:
        return yaml.load(read_text(path), _Loader)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise UserError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: "
            f"{getattr(error, 'problem', error)}. Indent with spaces, and put paths and names in "
            "single quotes."
        ) from error


def _checked(layer: Any, source: str, folder: Path) -> Layer:
    """Validate one file or the command line, and make its input paths absolute."""
    layer = typed(layer, SCHEMA)
    named = layer.get("datasets") if isinstance(layer, dict) else None
    datasets = [d for d in named.values() if isinstance(d, dict)] if isinstance(named, dict) else []
    for dataset in datasets:
        for key in [key for key in DATASET_KEYS if dataset.get(key, "") is None]:
            del dataset[key]
    errors = jsonschema.Draft202012Validator(SCHEMA).iter_errors(layer)
    if error := jsonschema.exceptions.best_match(errors):
        path = (
            list(error.absolute_path)[2 if source == _COMMAND_LINE else 0 :] or error.absolute_path
        )
        where = f", at {'.'.join(map(str, path))}" if path else ""
        raise UserError(f"{source}{where}: {_explained(error)}")
    for dataset in datasets:
        for key in FILE_SETTINGS:
            if isinstance(dataset.get(key), str):
                dataset[key] = str((folder / Path(dataset[key]).expanduser()).resolve())
    return dict(layer)


def _explained(error: jsonschema.ValidationError) -> str:
    value, rule = error.instance, error.validator_value
    if error.validator == "additionalProperties":
        known = list(error.schema["properties"])
        if error.schema is SCHEMA and (misplaced := [key for key in value if key in DATASET_KEYS]):
            return f"{listing(misplaced)} belongs to a dataset. Indent it under the dataset's name."
        known += [*DATASET_KEYS, "name"] if error.schema is SCHEMA else []
        unknown = (
            with_suggestion(str(k), known) for k in value if k not in error.schema["properties"]
        )
        return f"there is no setting {listing(unknown)}. docs/configuration.md lists the settings."
    if error.validator == "enum":
        return f"{value!r} is not allowed. Choose from {listing(rule, 30)}."
    if error.validator == "type" and rule == "string" and not isinstance(value, list | dict):
        return f"YAML reads this as {value!r}, and not as text. Put it in quotes."
    if error.validator == "type" and rule == "object" and "propertyNames" in error.schema:
        return f"expected names with their values, as in {{name: [A, B]}}, but found {value!r:.60}."
    if error.validator == "minItems" and rule > 1:
        return f"expected a list of {rule} or more, as in [A, B], but found {value!r:.60}."
    if error.validator == "type" and rule == "object":
        return f"expected settings as `key: value`, but found {value!r:.60}. Check the indentation."
    return f"{error.message:.200}. docs/configuration.md describes the setting."


def _defaults(properties: Mapping[str, Any]) -> Layer:
    return {key: copy.deepcopy(rule.get("default")) for key, rule in properties.items()}


def _completed(name: str, given: Layer, data_dir: str, place: str) -> Layer:
    if name.lower() in _RESERVED_NAMES:
        raise UserError(f"{place}: the results folder has its own use for that name. Rename it.")
    if sum(key in given for key in _SOURCES) != 1:
        raise UserError(f"{place}: give exactly one of `alignment`, `distances` and `download`.")
    dataset: Layer = _defaults(DATASET_KEYS) | given | {"stages": _stages(given, place)}
    for key in FILE_SETTINGS:
        path = dataset.get(key)
        if isinstance(path, str) and not (
            Path(path).is_file() or (key == "alignment" and Path(path).is_dir())
        ):
            raise UserError(
                f"{place}: `{key}` names {path}, which is not a file. A path in a configuration "
                "file is relative to that file."
            )
    if dataset["download"]:
        file = dataset["download"]["file"]
        if not re.fullmatch(r"(\w[\w.-]*/)*\w[\w.-]*", file):
            raise UserError(f"{place}: `download.file` must be a plain path inside `data_dir`.")
        dataset["alignment"] = str(Path(data_dir, file).absolute())
    return dataset


def _stages(given: Layer, place: str) -> list[str]:
    is_matrix = "distances" in given
    usual = [] if is_matrix else DEFAULT_STAGES
    asked = [name for name, stage in STAGES.items() if any(map(given.get, stage.asked_by))]
    stages = given.get("stages", [*usual, *asked])
    if is_matrix:
        usable = {"distances", "stages", "exclude"}
        usable.update(key for stage in STAGES.values() for key in stage.matrix_settings or ())
        unusable = set(given) - usable
        unusable.update(s for s in given.get("stages", ()) if STAGES[s].matrix_settings is None)
        if unusable:
            raise UserError(f"{place}: {listing(sorted(unusable))} needs an alignment. Remove it.")
    return sorted(with_needs([*stages, "distance" if is_matrix else "symmetry"]))
