"""Substitution models and their names.

This is read with the configuration, so it imports nothing heavy.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from phylowf.errors import UserError, listing
from phylowf.likelihood.models.kinds import Edges, Rates

# `matrix: auto` chooses among the first; all can be named.
COMMON_MATRICES = ("LG", "WAG", "JTT", "mtREV", "mtZOA", "mtART", "cpREV")
PROTEIN_MATRICES = (
    *COMMON_MATRICES, "Dayhoff", "DCMut", "JTTDCMut", "rtREV", "VT", "Blosum62", "PMB", "mtMAM",
    "mtMet", "mtVer", "mtInv", "HIVb", "HIVw", "FLU", "FLAVI", "Q.pfam", "Q.bird", "Q.insect",
    "Q.mammal", "Q.plant", "Q.yeast", "ELM", "EAL",
)  # fmt: skip
PROFILE_SETS = ("C10", "C20", "C60")
# The analyses that a clade must survive, by what each allows for besides unequal rates.
CHALLENGES = ("drift", "profiles", "heterotachy", "recoded")
RATES = {"equal": Rates.EQUAL, "invariant": Rates.INVARIABLE, "gamma": Rates.GAMMA}
# Which of the exchangeabilities AC, AG, AT, CG, CT and GT are equal.
DNA_MATRICES = {
    "F81": "000000", "HKY": "010010", "TN": "010020", "K3Pu": "012210", "TPM2u": "010212",
    "TPM3u": "012012", "TIM": "012230", "TIM2": "010232", "TIM3": "012032", "TVM": "012314",
    "GTR": "012345",
}  # fmt: skip
_WITH_EQUAL_FREQUENCIES = {
    "JC": "F81", "K2P": "HKY", "TNe": "TN", "K3P": "K3Pu", "TPM2": "TPM2u", "TPM3": "TPM3u",
    "TIMe": "TIM", "TIM2e": "TIM2", "TIM3e": "TIM3", "TVMe": "TVM", "SYM": "GTR",
}  # fmt: skip
# As RAxML-NG, ModelTest and older versions of IQ-TREE spell them.
_SYNONYMS = {
    "JC69": "JC", "K80": "K2P", "HKY85": "HKY", "TN93": "TN", "TRN": "TN", "TN93EF": "TNe",
    "TRNEF": "TNe", "K81": "K3P", "TPM1": "K3P", "K81U": "K3Pu", "K81UF": "K3Pu", "TPM1UF": "K3Pu",
    "TPM2UF": "TPM2u", "TPM3UF": "TPM3u", "TIM1": "TIM", "TIM1UF": "TIM", "TIM2UF": "TIM2",
    "TIM3UF": "TIM3", "TVMEF": "TVMe", "JTT-DCMUT": "JTTDCMut",
}  # fmt: skip
_GENERAL = "BH"
_RECODED = "recoded:"
_MOST_CATEGORIES = 16

Frequencies = Literal["estimated", "counted", "equal", "published"]
_FREQUENCIES: dict[str, Frequencies] = {
    "FO": "estimated", "F": "counted", "FC": "counted", "FQ": "equal", "FE": "equal",
}  # fmt: skip
ProfileUse = Literal["published", "shifted", "estimated"]


@dataclass(frozen=True)
class Model:
    """A choice of each component. `components/` has their mathematics.

    Attributes:
        exchangeabilities: One of `DNA_MATRICES` or `PROTEIN_MATRICES`; `F84`; or `BH`, which gives
            each branch a free matrix. Sites of another alphabet than the matrix's get GTR.
        profiles: If sites fall into classes that each favour a few states, the one of
            `PROFILE_SETS` that gives them for protein. Smaller alphabets have a set of their own.
        profile_use: `published` is IQ-TREE's +C20. `shifted` (+P) moves all profiles towards the
            data's composition, and `estimated` (+E) also moves each by itself.
        categories: Of gamma or free rates.
        has_invariable: Whether invariable sites join those categories.
        is_recoded: Whether the model sees only the groups of states that `Data.recoded` keeps.
        has_codons: Whether its strata are those of `Data.framed` (+CP).
        by_stratum: The usual models of strata that have their own.
    """

    exchangeabilities: str
    rates: Rates = Rates.EQUAL
    edges: Edges = Edges.LENGTH
    profiles: str | None = None
    profile_use: ProfileUse = "shifted"
    frequencies: Frequencies = "estimated"
    categories: int = 4
    has_invariable: bool = False
    has_heterotachy: bool = False
    is_recoded: bool = False
    has_codons: bool = False
    by_stratum: tuple[tuple[str, "Model"], ...] = ()

    @property
    def name(self) -> str:
        """`model_named` reads it back, but for `by_stratum`."""
        is_plain = self.frequencies == "estimated" and self.categories == 4
        rates = {Rates.INVARIABLE: "I", Rates.FREE: f"R{self.categories}"}
        rates[Rates.GAMMA] = "G" if is_plain else f"G{self.categories}"
        matrix, frequencies = self.exchangeabilities, {"counted": "F", "equal": "FQ"}
        if self.frequencies == "equal" and matrix in DNA_MATRICES:
            matrix = next(name for name, own in _WITH_EQUAL_FREQUENCIES.items() if own == matrix)
            frequencies = {}
        if rates.get(self.rates, "")[1:]:
            frequencies["estimated"] = "FO"
        uses = {"published": "", "shifted": "P", "estimated": "E"}
        words = [
            matrix,
            self.profiles if self.profile_use == "published" else "",
            frequencies.get(self.frequencies),
            "I" * self.has_invariable,
            rates.get(self.rates),
            "CP" * self.has_codons,
            uses[self.profile_use] if self.profiles else "",
            "H" * self.has_heterotachy,
            "D" * self.has_drift,
        ]
        return _RECODED * self.is_recoded + "+".join(filter(None, words))

    @property
    def has_drift(self) -> bool:
        return self.edges is Edges.DRIFT

    @property
    def estimates_profiles(self) -> bool:
        return bool(self.profiles) and self.profile_use == "estimated"

    @property
    def is_for_protein(self) -> bool:
        return self.exchangeabilities in PROTEIN_MATRICES

    @property
    def is_general(self) -> bool:
        """Whether each branch has a free matrix, as in the model of Barry and Hartigan."""
        return self.exchangeabilities == _GENERAL

    @property
    def is_reversible(self) -> bool:
        return self.edges is Edges.LENGTH

    @property
    def root_matters(self) -> bool:
        return self.edges in (Edges.DRIFT, Edges.RATE_MATRIX)

    @property
    def is_usual(self) -> bool:
        """Whether the common programs have it."""
        return self == self.usual

    @property
    def usual(self) -> "Model":
        """The model that this one nests, without any of the components that phylowf adds."""
        if self.is_general:
            return Model("GTR", self.rates)
        plain = replace(self, edges=Edges.LENGTH, has_heterotachy=False)
        plain = replace(plain, is_recoded=False, has_codons=False)
        if self.profile_use == "published":
            return plain
        return replace(plain, profiles=None, profile_use="shifted")

    @property
    def base(self) -> "Model":
        """Its usual model, on the data as this one sees them."""
        return replace(self.usual, is_recoded=self.is_recoded, has_codons=self.has_codons)

    def richer(
        self, profiles: str | None = None, drift: bool = False, heterotachy: bool = False
    ) -> "Model":
        """Its `base` with these components, and with estimated frequencies."""
        usual = self.base
        model = replace(
            usual,
            frequencies="estimated",
            edges=Edges.DRIFT if drift else Edges.LENGTH,
            has_heterotachy=heterotachy,
            by_stratum=tuple((name, own.richer()) for name, own in usual.by_stratum),
        )
        return replace(model, profiles=usual.profiles or profiles, profile_use="shifted")

    @property
    def challenge(self) -> str:
        """Which of the `CHALLENGES` it makes, if any."""
        if self.is_recoded:
            return "recoded"
        if not self.has_drift:
            return ""
        return "heterotachy" if self.has_heterotachy else "profiles" if self.profiles else "drift"

    def for_stratum(self, name: str) -> "Model":
        return dict(self.by_stratum).get(name, self)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        own = tuple((name, cls.from_json(model)) for name, model in saved["by_stratum"])
        kinds = Rates(saved["rates"]), Edges(saved["edges"])
        return replace(cls(**saved), rates=kinds[0], edges=kinds[1], by_stratum=own)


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
    """The model with a name such as `LG+G+P+D`, `BH+I` or `TIM2+F+I+G4`, in any order and case.

    Frequencies are estimated unless the name says otherwise. A protein matrix keeps its published
    ones only where the number of rate categories is given, as ModelFinder and RAxML-NG give it.
    Values in braces are starting points for those programs, and are estimated again.

    Args:
        profiles: The set that +P and +E start from.
    """
    plain = re.sub(r"\{[^}]*\}|\s", "", name).upper()
    is_recoded = plain.startswith(_RECODED.upper())
    matrix, *suffixes = plain.removeprefix(_RECODED.upper()).split("+")
    fields = _matrix_fields(matrix)
    for suffix in suffixes:
        own = _suffix_fields(suffix, profiles)
        fields = fields | own if fields and own and fields.keys().isdisjoint(own) else {}
    model = _assembled(fields | {"is_recoded": is_recoded}) if fields else None
    if model is None:
        raise UserError(
            f"there is no model '{name}'. Write GTR, another DNA model as ModelFinder names it, or "
            f"a protein matrix such as {listing(COMMON_MATRICES)}; then +F or +FO for the "
            "frequencies, +I, +G or +R for unequal rates, +P for site profiles or +E to estimate "
            "protein's, +CP for codon positions that phylowf finds, +H for heterotachy and +D for "
            "drift. Or write BH, BH+I or BH+G."
        )
    return model


def _matrix_fields(word: str) -> dict[str, Any]:
    names = (*DNA_MATRICES, *_WITH_EQUAL_FREQUENCIES, *PROTEIN_MATRICES, "F84", _GENERAL)
    name = ({own.upper(): own for own in names} | _SYNONYMS).get(word)
    if name in _WITH_EQUAL_FREQUENCIES:
        return {"exchangeabilities": _WITH_EQUAL_FREQUENCIES[name], "is_symmetric": True}
    return {"exchangeabilities": name} if name else {}


def _suffix_fields(suffix: str, profiles: str | None) -> dict[str, Any]:
    if suffix in ("P", "E"):
        if profiles not in PROFILE_SETS:
            known = listing(PROFILE_SETS)
            raise UserError(f"there are no profiles '{profiles}'. Choose from {known}.")
        return {"profiles": profiles, "profile_use": "shifted" if suffix == "P" else "estimated"}
    if suffix in PROFILE_SETS:
        return {"profiles": suffix, "profile_use": "published"}
    if suffix in _FREQUENCIES:
        return {"frequencies": _FREQUENCIES[suffix]}
    if found := re.fullmatch(r"([GR])(\d*)M?", suffix):
        count = {"categories": int(found[2])} if found[2] else {}
        return {"rates": Rates.GAMMA if found[1] == "G" else Rates.FREE} | count
    flags = {"I": "has_invariable", "IO": "has_invariable", "H": "has_heterotachy"}
    flags["CP"] = "has_codons"
    if suffix in flags:
        return {flags[suffix]: True}
    return {"edges": Edges.DRIFT} if suffix == "D" else {}


def _assembled(fields: dict[str, Any]) -> Model | None:
    """The model that some suffixes' fields make, unless they do not go together."""
    is_symmetric = fields.pop("is_symmetric", False)
    if "rates" not in fields and fields.pop("has_invariable", False):
        fields["rates"] = Rates.INVARIABLE
    model = Model(**fields)
    if model.exchangeabilities in ("F84", _GENERAL):
        return MODELS.get(model.name)
    if "frequencies" not in fields and model.is_usual:
        if is_symmetric:
            model = replace(model, frequencies="equal")
        elif model.is_for_protein and "categories" in fields:
            model = replace(model, frequencies="published")
    if model.profiles and model.profile_use != "shifted" and not model.is_for_protein:
        return None
    if model.has_codons and model.is_for_protein:
        return None
    return model if 2 <= model.categories <= _MOST_CATEGORIES else None


def check_models(models: Sequence[Model], is_protein: bool) -> None:
    """Raise `UserError` unless these can be compared, the first as the usual one."""
    for number, model in enumerate(models):
        if model.is_for_protein != is_protein and not model.is_recoded:
            data, example = ("protein", "LG+G") if is_protein else ("DNA", "GTR+G")
            raise UserError(f"{model.name} is not a model of {data}. Use one such as {example}.")
        if model == F84:
            raise UserError("F84 is fitted only for comparison. Use GTR.")
        if not number and not model.is_usual:
            raise UserError(
                f"the usual model comes first. Put {model.usual.name} before the others."
            )
        if model.is_general and model.usual != models[0]:
            raise UserError(
                f"{model.name} does not nest {models[0].name}. Put {model.usual.name} first"
                + (
                    f", or use {general_model(models[0].rates).name}."
                    if is_paired(models[0])
                    else "."
                )
            )
        if model in models[:number]:
            raise UserError(f"{model.name} is given twice. Remove one.")


def challengers(usual: Model, profiles: str, has_codons: bool = False) -> list[Model]:
    """A model for each of the `CHALLENGES`. All have gamma or free rates.

    With codon positions, one that adds only those comes first. Recoded DNA has no drift: R and Y
    hide GC content, and all that drift fits there is a root that may draw the outgroup to it.
    """
    if usual.rates in (Rates.EQUAL, Rates.INVARIABLE):
        usual = replace(usual, rates=Rates.GAMMA, has_invariable=usual.rates is Rates.INVARIABLE)
    plain = replace(usual, profiles=None, profile_use="shifted")
    found = [
        *[plain.richer()] * has_codons,
        plain.richer(drift=True),
        usual.richer(profiles, drift=True),
        plain.richer(drift=True, heterotachy=True),
        replace(GTR_G.richer(drift=usual.is_for_protein), is_recoded=True),
    ]
    return [replace(model, has_codons=has_codons) for model in found]


def automatic_models(
    usual: Model, profiles: str, has_codons: bool, *, challenged: bool, general: bool
) -> list[Model]:
    """Those that `auto` adds, as far as they are wanted: the `challengers`, and a general one."""
    added = challengers(usual, profiles, has_codons) if challenged else []
    return added + [general_model(usual.rates)] * (general and is_paired(usual))


def is_paired(usual: Model) -> bool:
    """Whether one of the general models nests it."""
    return any(usual == reversible for reversible, _ in PAIRS.values())


def general_model(rates: Rates) -> Model:
    """The one with these rates, or with gamma rates in place of free ones."""
    return next((general for _, general in PAIRS.values() if general.rates is rates), BH_G)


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
