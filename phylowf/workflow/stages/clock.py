"""Roots, tests of the clock, and dates."""

from dataclasses import replace
from math import inf
from typing import Any

from phylowf.errors import UserError, listing
from phylowf.workflow.record import Shape, Stage, StagePlan, Step, files
from phylowf.workflow.settings import TAXA, TEXT, Setting, one_of
from phylowf.workflow.stages.likelihood import LikelihoodSettings, nucleotide_obstacle, obstacle

_CHAINS = 4
_AGE = {"type": "number", "exclusiveMinimum": 0}
_CALIBRATION = {
    "type": "object",
    "additionalProperties": False,
    "required": ["taxa"],
    "minProperties": 2,
    "properties": {"taxa": {**TAXA, "minItems": 2}, "age": _AGE, "min": _AGE, "max": _AGE},
}


class ClockSettings(LikelihoodSettings):
    dates = Setting[str | None](
        "a table of the taxa's sampling dates, or IQ-TREE's date file",
        TEXT,
        example="dates.tsv",
        is_file=True,
    )
    paralogues = Setting[list[list[str]] | None](
        "the taxa of each of two gene copies, between which the root lies",
        {"type": "array", "minItems": 2, "maxItems": 2, "items": {**TAXA, "minItems": 1}},
        example=[["A_1", "B_1"], ["A_2", "B_2"]],
    )
    ages = Setting[list[dict[str, Any]] | None](
        "ages for rate smoothing and relaxed clocks, each of the last ancestor of some taxa",
        {"type": "array", "items": _CALIBRATION},
        example=[{"taxa": ["Taxon_A", "Taxon_C"], "age": 6.5}],
    )
    relaxed = Setting[list[str]](
        "relaxed clocks under which to sample the ages, from `ages` or `dates`",
        {"type": "array", "uniqueItems": True, "items": one_of("thorne", "huelsenbeck")},
        [],
        example=["thorne", "huelsenbeck"],
    )


def _plan(shape: Shape, settings: ClockSettings) -> StagePlan:
    is_mixed = shape.alphabet == "mixed"
    dna = replace(shape, alphabet="dna") if is_mixed else shape
    if reason := obstacle(shape) or nucleotide_obstacle(dna):
        return StagePlan(reason)
    if shape.variable_only:
        return StagePlan(
            "variable sites alone have no rate per site; analyse `all` with `constant_sites`"
        )
    return StagePlan(
        omitted={"protein_in_clock": "it takes the DNA alone"} if is_mixed else {},
        roles=["reversible", "recommended"],
        batches={"chain": _CHAINS * len(settings.relaxed)},
    )


def _check(settings: ClockSettings, taxa: tuple[str, ...], states: str) -> None:
    from phylowf.clock.date_file import read_date_file

    ages = settings.ages or []
    if settings.dates:
        dates = read_date_file(settings.dates, taxa, settings.exclude)
        # Dated tips may set the scale, which only the tree shows.
        ages = [*ages, *dates.calibrations] if dates.tips is None else ages
    if settings.relaxed and not (settings.dates or settings.ages):
        raise UserError("`relaxed` needs a scale of time. Give `ages` or `dates`.")
    first, second = settings.paralogues or ([], [])
    if both := set(first) & set(second):
        raise UserError(
            f"`paralogues`: both copies name {listing(sorted(both))}. Keep each in one."
        )
    for given in settings.ages or ():
        if given.get("min", 0) > given.get("max", inf) or ("age" in given and len(given) > 2):
            raise UserError(
                f"`ages`: give {listing(given['taxa'])} an `age`, or a `min` below a `max`."
            )
    if ages and not any({"age", "max"} & {*given} for given in ages):
        raise UserError(
            f"`{'ages' if settings.ages else 'dates'}`: minimum ages alone set no scale. Give one "
            "node an `age` or a `max`."
        )


STAGE = Stage(
    name="clock",
    title="the clock stage",
    order=80,
    settings=ClockSettings,
    borrows=["likelihood"],
    asked_by=["dates", "paralogues", "ages", "relaxed"],
    plan=_plan,
    planned_by=["relaxed"],
    parts={"protein_in_clock": "the protein loci in the clock stage"},
    check=_check,
    steps=[
        Step(
            "clock",
            files(
                "clock/{subset}",
                tsv="roots test relative_rates langley_fitch tip_dates date_tests root_to_tip "
                "node_ages",
                nwk="rooted_paralogues rooted_outgroup rooted_clock rooted_midpoint clock dated "
                "smoothed",
            )
            | {"setting": "work/{subset}/calibrated.json"},
            [
                "seed",
                "outgroup",
                "exclude",
                "paralogues",
                "dates",
                "ages",
                "partitions",
                "codon_start",
            ],
        ),
        Step(
            "chain",
            {"found": "work/{subset}/chain.{batch}-of-{batches}.json"},
            ["seed", "relaxed"],
            is_target=False,
        ),
        Step("relaxed", files("clock/{subset}", tsv="relaxed_ages"), ["relaxed"], cost="reading"),
    ],
    section="phylowf.report.history:clock_section",
    methods="phylowf.report.methods:clock",
)
