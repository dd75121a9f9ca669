"""The models, each a composition of parts, and their names.

This is read with the configuration, so it imports nothing heavy.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from phylowf.errors import UserError, listing
from phylowf.likelihood.models.kinds import Edges, Rates

PROTEIN_MATRICES = ("LG", "WAG", "JTT", "mtREV", "mtZOA", "mtART", "cpREV")
PROFILE_SETS = ("C10", "C20", "C60")
RATES = {"equal": Rates.EQUAL, "invariant": Rates.INVARIABLE, "gamma": Rates.GAMMA}
_RATE_SUFFIXES = {Rates.EQUAL: "", Rates.INVARIABLE: "+I", Rates.GAMMA: "+G"}
_GENERAL = "BH"


@dataclass(frozen=True)
class Model:
    """
    Attributes:
        exchanges: Which changes are the more likely: `GTR` or `F84`, which estimate that; one of
            `PROTEIN_MATRICES`; or `BH`, which leaves it to each edge.
        profiles: If sites fall into classes that each favour a few states, the one of
            `PROFILE_SETS` that gives them for protein. Smaller alphabets have a set of their own.
        refits_profiles: Whether protein's are only a start, and are estimated as those others are.
    """

    exchanges: str
    rates: Rates = Rates.EQUAL
    edges: Edges = Edges.LENGTH
    profiles: str | None = None
    refits_profiles: bool = False

    @property
    def name(self) -> str:
        profiles = "+E" if self.refits_profiles else "+P" if self.profiles else ""
        drift = "+D" if self.has_drift else ""
        return self.exchanges + _RATE_SUFFIXES[self.rates] + profiles + drift

    @property
    def has_drift(self) -> bool:
        return self.edges is Edges.DRIFT

    @property
    def is_general(self) -> bool:
        """Whether each edge has a free matrix, as in the model of Barry and Hartigan."""
        return self.exchanges == _GENERAL

    @property
    def is_reversible(self) -> bool:
        return self.edges is Edges.LENGTH

    @property
    def root_matters(self) -> bool:
        return self.edges in (Edges.DRIFT, Edges.RATE_MATRIX)

    @property
    def usual(self) -> "Model":
        """The model that this one nests, with one composition for all sites and edges."""
        return Model("GTR" if self.is_general else self.exchanges, self.rates)

    @property
    def halves(self) -> tuple["Model", "Model"]:
        """This model without its profiles, and without its drift."""
        return self.with_parts(drift=self.has_drift), replace(self, edges=Edges.LENGTH)

    def with_parts(self, profiles: str | None = None, drift: bool = False) -> "Model":
        edges = Edges.DRIFT if drift else Edges.LENGTH
        return replace(self.usual, profiles=profiles, edges=edges)


F84 = Model("F84")
GTR = Model("GTR")
GTR_I = Model("GTR", Rates.INVARIABLE)
GTR_G = Model("GTR", Rates.GAMMA)
BH = Model(_GENERAL, Rates.EQUAL, Edges.TRANSITION_MATRIX)
BH_I = Model(_GENERAL, Rates.INVARIABLE, Edges.TRANSITION_MATRIX)
BH_G = Model(_GENERAL, Rates.GAMMA, Edges.RATE_MATRIX)

# The models of Jayaswal et al. (2005), and their extensions to unequal rates.
MODELS = {model.name: model for model in (F84, GTR, GTR_I, GTR_G, BH, BH_I, BH_G)}
# For each value of the setting `rates`: the reversible model and the general one that nests it.
PAIRS = {"equal": (GTR, BH), "invariant": (GTR_I, BH_I), "gamma": (GTR_G, BH_G)}


def model_named(name: str, profiles: str | None = "C20") -> Model:
    """The model with a name such as `GTR+G`, `LG+G+P+D` or `BH+I`, in any order and case."""
    if re.search(r"\+[PE]", name.upper()) and profiles not in PROFILE_SETS:
        raise UserError(f"there are no profiles '{profiles}'. Choose from {listing(PROFILE_SETS)}.")
    exchanges, *suffixes = re.sub(r"\+G4\b", "+G", name.replace(" ", "").upper()).split("+")
    spellings = {word.upper(): word for word in ("GTR", "F84", _GENERAL, *PROTEIN_MATRICES)}
    has_paper_form, parts = exchanges in ("F84", _GENERAL), set(suffixes)
    allowed = set("GI" if has_paper_form else "GIPD" if exchanges == "GTR" else "GIPED")
    is_known = exchanges in spellings and parts <= allowed
    if is_known and not {"G", "I"} <= parts and not {"P", "E"} <= parts:
        named = (kind for kind, suffix in _RATE_SUFFIXES.items() if suffix[1:] in suffixes)
        usual = Model(spellings[exchanges], next(named, Rates.EQUAL))
        if not has_paper_form:
            model = usual.with_parts(profiles if parts & {"P", "E"} else None, "D" in parts)
            return replace(model, refits_profiles="E" in parts)
        if usual.name in MODELS:
            return MODELS[usual.name]
    raise UserError(
        f"there is no model '{name}'. Write GTR or one of {listing(PROTEIN_MATRICES)}; then +G or "
        "+I for unequal rates, +P for site profiles or +E to estimate protein's, and +D for drift. "
        "Or write BH, BH+I or BH+G."
    )


def check_models(models: Sequence[Model], is_protein: bool) -> None:
    """Raise `UserError` unless these can be compared, the first as the usual one."""
    for number, model in enumerate(models):
        if (model.exchanges in PROTEIN_MATRICES) != is_protein:
            data, example = ("protein", "LG+G") if is_protein else ("DNA", "GTR+G")
            raise UserError(f"{model.name} is not a model of {data}. Use one such as {example}.")
        if model.exchanges == "F84":
            raise UserError("F84 is fitted only for comparison. Use GTR.")
        if not number and model != model.usual:
            raise UserError(
                f"the usual model comes first. Put {model.usual.name} before the others."
            )
        if model.is_general and model.usual != models[0]:
            general = general_model(models[0].rates)
            raise UserError(f"{model.name} does not nest {models[0].name}. Use {general.name}.")
        if model in models[:number]:
            raise UserError(f"{model.name} is given twice. Remove one.")


def with_richer(usual: Model, profiles: str) -> list[Model]:
    """A usual model and, if it has gamma rates, the same with drift, profiles and both.

    Protein has its profiles both as published and estimated.
    """
    if usual.rates is not Rates.GAMMA:
        return [usual]
    models = [usual.with_parts(kind, drift) for kind in (None, profiles) for drift in (False, True)]
    if usual.exchanges in PROTEIN_MATRICES:
        models += [replace(model, refits_profiles=True) for model in models if model.profiles]
    return models


def general_model(rates: Rates) -> Model:
    return next(general for _, general in PAIRS.values() if general.rates is rates)


def general_obstacle(rates: Rates, taxa: int, sites: int) -> str:
    """Why DNA is too short for the general model, or nothing if it is not."""
    general = general_model(rates)
    if (parameters := general_parameter_count(general, 2 * taxa - 3)) <= sites:
        return ""
    return f"{general.name} has {parameters:,} parameters for {sites:,} sites"


def general_parameter_count(model: Model, edges: int) -> int:
    """The free parameters of a general model, on an unrooted tree."""
    for_rates = {Rates.EQUAL: 0, Rates.INVARIABLE: 4, Rates.GAMMA: 1}
    return 3 + 12 * edges + for_rates[model.rates]
