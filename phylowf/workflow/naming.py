"""Settings that name taxa, in the data's own spelling."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import getmembers
from typing import Any, TypeVar

from phylowf.errors import UserError, listing
from phylowf.files.names import find_names, separated
from phylowf.workflow.settings import TAXA, TAXON, Setting, Settings

Kind = TypeVar("Kind", bound=Settings)


def with_own_names(
    kind: type[Kind],
    values: Mapping[str, Any],
    taxa: Sequence[str],
    left_out: Sequence[str],
    root: Sequence[str] = (),
) -> Kind:
    """Respell whatever the schemas of `kind` mark as `TAXA` or `TAXON`, however deep it lies.

    Args:
        left_out: The taxa that `exclude` or the data's own file removed. They become `exclude`.
        root: The taxa on one side of a fixed tree's root. They are the `outgroup` if none is given.
    """
    spelled = dict(values)
    for name, setting in getmembers(kind, lambda member: isinstance(member, Setting)):
        if name == "exclude" and name in values:
            spelled[name] = list(left_out)
        elif name in values:
            find = partial(_analysed, taxa=taxa, left_out=left_out, place=f"`{name}`")
            spelled[name] = _respelled(values[name], setting.schema, find)
    if spelled.get("outgroup") == []:
        spelled["outgroup"] = list(root)
    return kind(spelled)


def _analysed(
    written: list[str], taxa: Sequence[str], left_out: Sequence[str], place: str
) -> list[str]:
    # Among the analysed taxa alone, a name that is left out could find a namesake.
    names = find_names(separated(written, known := [*taxa, *left_out]), known, place)
    if absent := [f"'{name}'" for name in names if name in left_out]:
        raise UserError(
            f"{place} names {listing(absent)}, which `exclude` or the alignment's own file leaves "
            "out. Name only taxa that are analysed."
        )
    return names


def _respelled(value: Any, rule: Mapping[str, Any], find: Callable[[list[str]], list[str]]) -> Any:
    if isinstance(value, list):
        if rule.get("$ref") == TAXA["$ref"]:
            return find(value)
        return [_respelled(item, rule.get("items", {}), find) for item in value]
    if isinstance(value, dict):
        keys = find(list(value)) if rule.get("propertyNames") == TAXON else list(value)
        known, others = rule.get("properties", {}), rule.get("additionalProperties") or {}
        return {
            key: _respelled(item, known.get(key, others), find)
            for key, item in zip(keys, value.values(), strict=True)
        }
    return find([value])[0] if value and rule.get("$ref") == TAXON["$ref"] else value
