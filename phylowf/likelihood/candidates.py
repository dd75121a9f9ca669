"""Which models are fitted to some data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import PROTEIN
from phylowf.errors import UserError, listing
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.explore import starting_tree
from phylowf.likelihood.inference.choice import best_matrix, needs_own_profiles
from phylowf.likelihood.models import (
    COMMON_MATRICES,
    PROTEIN_MATRICES,
    RATES,
    Model,
    automatic_models,
    check_models,
    general_obstacle,
    model_named,
)
from phylowf.likelihood.models.kinds import Edges, Rates
from phylowf.seeds import generator


def candidates(
    alignment: Alignment,
    data: Data,
    rates: str = "gamma",
    matrix: str = "auto",
    profiles: str = "C20",
    names: Sequence[str] = ("auto",),
    by_stratum: Mapping[str, str] | None = None,
    general: bool = True,
    richer: bool = True,
) -> list[Model]:
    """The usual model, and then those that it is compared with, as the settings of these names say.

    With gamma rates these are its `challengers`. The general model joins them for DNA that has
    sites enough.

    Args:
        matrix: For protein; `auto` takes the one that fits a distance tree best.
        names: The models themselves. Among them, `auto` stands for those that would be chosen.
        by_stratum: The usual models of strata that have their own.
        general, richer: Whether `auto` includes the general model; and any but the usual one.
    """
    if rates not in RATES:
        raise UserError(f"there are no rates '{rates}'. Choose from {listing(RATES)}.")
    if matrix not in ("auto", *PROTEIN_MATRICES):
        raise UserError(f"there is no matrix '{matrix}'. Choose from {listing(PROTEIN_MATRICES)}.")
    data.check_source(alignment)
    is_protein = data.states == PROTEIN.states
    own = tuple((stratum, model_named(name)) for stratum, name in (by_stratum or {}).items())
    models = [model_named(name, profiles) for name in names if name != "auto"]
    is_given = names[0] != "auto" or bool(own)
    if names[0] == "auto":
        suited = [model for _, model in own if model.is_for_protein == is_protein]
        models.insert(0, suited[0] if suited else _usual(data, matrix, RATES[rates]))
    check_models(models, is_protein)
    if own:
        models = [_with_strata(model, own) for model in models if not model.is_general]
    if "auto" in names and richer:
        has_codons, challenged = data.framed is not data, is_given or rates == "gamma"
        added = automatic_models(
            models[0], profiles, has_codons, challenged=challenged, general=general
        )
        if is_protein and not is_given:
            others = policy.MIXTURE_MATRICES if matrix == "auto" else ()
            added = [_suited(model, data, others) if model.profiles else model for model in added]
        models += [model for model in added if model not in models]
    is_dna = all(part.is_plain_dna for part in data.unstratified.parts)
    has_general = is_dna and not general_obstacle(models[0].rates, len(data.taxa), data.site_count)
    return [model for model in models if has_general or not model.is_general]


def _usual(data: Data, matrix: str, rates: Rates) -> Model:
    if data.states != PROTEIN.states:
        return Model("GTR", rates)
    if matrix != "auto":
        return Model(matrix, rates)
    return _suited(Model("LG", rates), data, COMMON_MATRICES)


def _suited(model: Model, data: Data, others: Sequence[str]) -> Model:
    """With the matrix that fits a sample of the sites best, and estimated profiles if they pay.

    The matrix that suits a mixture is seldom the best without one.
    """
    data = data.canonical
    share, random = min(policy.MATRIX_SITES / data.site_count, 1), generator(0, "matrix")
    parts = (part.sampled(share, random) for part in data.parts if part.states == PROTEIN.states)
    sample, plain = replace(data, parts=(*parts,)), replace(model, edges=Edges.LENGTH)
    tree = starting_tree(data.alignment, 0, 0)
    fit = best_matrix(sample, tree, plain, [model.exchangeabilities, *others])
    if model.profiles and needs_own_profiles(fit, sample, share):
        model = replace(model, profile_use="estimated")
    return replace(model, exchangeabilities=fit.model.exchangeabilities)


def _with_strata(model: Model, own: tuple[tuple[str, Model], ...]) -> Model:
    by_stratum = own if model.is_usual else tuple((name, its.richer()) for name, its in own)
    return model if model.is_recoded else replace(model, by_stratum=by_stratum)
