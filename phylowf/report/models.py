"""The part of the report on the choice of model, and on whether even that one fits."""

from collections.abc import Iterator

from phylowf.likelihood.models import model_named
from phylowf.report.blocks import Block, Cell, Section, Table
from phylowf.report.results import Results
from phylowf.verdict.words import model_terms, short_p

_CHOICE = (
    "The recommended model, in bold, is the simplest whose AIC is within one standard error of the "
    "lowest."
)
_STATISTICS = {"composition_spread": "Spread of compositions", "states_per_site": "States per site"}


def section(results: Results) -> Section:
    return Section("Which model fits?", list(_blocks(results)))


def fit_name(results: Results, model: str) -> str:
    """For the general model and the null of its test, which share parameters among partitions."""
    strata = results.table("likelihood", "strata")
    is_merged = strata["stratum"].nunique() > strata["part"].nunique()
    return f"{model} (partitions merged)" if is_merged else model


def _blocks(results: Results) -> Iterator[Block]:
    models = results.table("likelihood", "models")
    labels = (fit_name(results, n) if model_named(n).is_general else n for n in models["model"])
    names = zip(labels, models["chosen"], strict=True)
    yield Table.of(
        models.assign(
            model=[Cell(name, kind="chosen" if chosen else "") for name, chosen in names],
            log_likelihood=[
                Cell(f"{value:,.1f}", kind="number") for value in models["log_likelihood"]
            ],
            excess=(models["aic"] - models["aic"].min()).round(),
        ),
        {
            "model": "Model",
            "log_likelihood": "Log-likelihood",
            "parameters": "Parameters",
            "excess": "AIC above best",
            "note": "Note",
        },
        "The models, each on the usual model's tree.",
        f"{_CHOICE} {model_terms(list(models['model']))}",
    )
    checks = results.table("likelihood", "adequacy")
    yield Table.of(
        checks.assign(
            statistic=checks["statistic"].map(_STATISTICS),
            p=[Cell(short_p(p), kind="number") for p in checks["p"]],
            **{
                name: [_rounded(value) for value in checks[name]]
                for name in ("observed", "expected")
            },
        ),
        {
            "model": "Model",
            "statistic": "Measure",
            "observed": "Data",
            "expected": "Expected",
            "p": "p",
            "adequate": "Fits",
        },
        "Does it describe the data?",
        f"The data beside {checks['replicates'].iloc[0]} alignments simulated under each fit. "
        "More spread than expected means that some differences among lineages are not modelled; "
        "too few states, that sites are more particular than the model allows. Each is judged at "
        "0.025.",
    )


def _rounded(value: float) -> Cell:
    return Cell(f"{value:,.0f}" if value >= 100 else f"{value:.3g}", kind="number")
