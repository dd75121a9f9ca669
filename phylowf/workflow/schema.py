"""The schema of the whole configuration, and reading text as the types that it states."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from phylowf.compilation.source import PACKAGE
from phylowf.workflow.registry import ANALYSES, SETTINGS, STAGES
from phylowf.workflow.settings import TAXON

# Installed, the workflow's files are inside the package; in a checkout they are beside it.
PIPELINE: Path = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parent

_CHOICES = [name for name in ANALYSES if name != "comparison"]
DEFAULT_STAGES = [name for name in _CHOICES if STAGES[name].runs != "on request"]
DATASET_KEYS = {name: dict(setting.schema) for name, setting in SETTINGS.items()}
DATASET_KEYS["stages"] |= {"items": {"enum": _CHOICES}, "default": DEFAULT_STAGES}
SCHEMA = yaml.safe_load((PIPELINE / "config/schema.yaml").read_text("utf-8"))
SCHEMA["$defs"]["dataset"]["properties"] = DATASET_KEYS

_TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


def typed(value: Any, rule: Mapping[str, Any]) -> Any:
    """Turn text into numbers and truth values where the schema wants those, and nowhere else.

    YAML's own guesses would make 64 of `0100`, and false of the name `NO`. What does not convert
    is left for validation to refuse.
    """
    rule = {**SCHEMA["$defs"].get(rule.get("$ref", "").rpartition("/")[2], {}), **rule}
    kinds = rule.get("type", [])
    if isinstance(value, Mapping):
        others = rule.get("additionalProperties") or {}
        return {k: typed(v, rule.get("properties", {}).get(k, others)) for k, v in value.items()}
    if kinds == "array" and value is not None:  # one name needs no brackets
        # One taxon's name may hold a comma, so there the data decide; see `names.separated`.
        may_be_one = rule.get("items") == TAXON and rule.get("minItems", 0) < 2
        if isinstance(value, str) and not may_be_one:
            value = comma_separated(value)
        items = value if isinstance(value, list) else [value]
        return [typed(item, rule.get("items", {})) for item in items]
    if kinds == "boolean" and isinstance(value, str):
        return _TRUTHS.get(value.lower(), value)
    is_whole = "integer" in kinds or isinstance(rule.get("enum", [""])[0], int)
    if (is_whole or "number" in kinds) and isinstance(value, str | float):
        return _number(str(value), is_whole)
    return value


def comma_separated(text: str) -> list[str]:
    """A comma in braces, as among a model's parameters, divides nothing."""
    return [item.strip() for item in re.findall(r"(?:\{[^}]*\}|[^,])+", text) if item.strip()]


def _number(text: str, is_whole: bool) -> int | float | str:
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return int(number) if is_whole and number.is_integer() else number
    return text
