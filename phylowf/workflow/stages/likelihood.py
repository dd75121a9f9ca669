"""Trees under the usual model and under richer ones, and the verdict on each clade."""

from phylowf.errors import UserError
from phylowf.likelihood.models import (
    PROFILE_SETS,
    PROTEIN_MATRICES,
    RATES,
    Model,
    check_models,
    general_obstacle,
    model_named,
)
from phylowf.likelihood.models.kinds import Rates
from phylowf.workflow.record import Plan, Shape, Stage, StagePlan, Step, files
from phylowf.workflow.settings import NAMES, TAXA, TEXT, Setting, Settings, one_of, whole_number

_FOLDER = "likelihood/{subset}"
_MOST_CLADES = 100
TREE_FILES = {
    "reversible": f"{_FOLDER}/best_reversible.nwk",
    "recommended": "comparison/{subset}/recommended.nwk",
    "general": f"{_FOLDER}/best.nwk",
}


class LikelihoodSettings(Settings):
    clades = Setting[dict[str, list[str]]](
        "groups of taxa to test, by name",
        {
            "type": "object",
            "maxProperties": _MOST_CLADES,
            "propertyNames": TEXT,
            "additionalProperties": {**TAXA, "minItems": 2},
        },
        {},
        example={"my_group": ["Taxon_A", "Taxon_C"]},
    )
    models = Setting[list[str]](
        "the models to choose from, the usual one first", {**NAMES, "minItems": 1}, ["auto"]
    )
    matrix = Setting[str](
        "the amino acids' exchange rates", one_of("auto", *PROTEIN_MATRICES), "auto"
    )
    profiles = Setting[str]("the site profiles of protein", one_of(*PROFILE_SETS), "C20")
    rates = Setting[str](
        "how rates vary among sites", one_of("gamma", "invariant", "equal"), "gamma"
    )
    split = Setting[str](
        "which sites get a model of their own", one_of("auto", "none", "loci"), "auto"
    )
    searches = Setting[int]("the number of searches under each model", whole_number(1, 1000), 4)

    @property
    def named_models(self) -> list[Model]:
        """Nothing, if they are left to phylowf."""
        names = [] if self.models == ["auto"] else self.models
        return [model_named(name, self.profiles) for name in names]

    def for_alphabet(self, alphabet: str | None) -> "LikelihoodSettings":
        """The `models` are for the data as given. Recoded or translated, they get their own."""
        named = self.named_models
        suited = "protein" if named and named[0].exchanges in PROTEIN_MATRICES else "dna"
        if not named or alphabet == suited:
            return self
        rates = next(word for word, kind in RATES.items() if kind is named[0].rates)
        return LikelihoodSettings({**self, "models": ["auto"], "rates": rates})

    @property
    def usual_rates(self) -> Rates:
        return self.named_models[0].rates if self.named_models else RATES[self.rates]


MODEL_SETTINGS = ["models", "profiles", "rates"]


def obstacle(shape: Shape) -> str:
    return shape.obstacle(taxa=(3, 1000), most_cells=200_000_000)


def nucleotide_obstacle(shape: Shape) -> str:
    """For what only the models of Jayaswal et al. can do."""
    if shape.alphabet != "dna":
        return "for DNA only"
    return "not for sites that are recoded as R and Y" if shape.is_recoded else ""


def general_model_obstacle(shape: Shape, settings: LikelihoodSettings) -> str:
    if shape.variable_only and not nucleotide_obstacle(shape):
        return "not for variable sites alone; give `constant_sites`"
    too_short = general_obstacle(settings.usual_rates, shape.taxa, shape.sites)
    return nucleotide_obstacle(shape) or too_short


def _plan(shape: Shape, settings: LikelihoodSettings) -> StagePlan:
    from phylowf.workflow.plan import explore_batches, search_batches

    if reason := obstacle(shape):
        return StagePlan(reason)
    settings = settings.for_alphabet(shape.alphabet)
    named, rates = settings.named_models, settings.usual_rates
    wants_general = any(model.is_general for model in named) if named else shape.alphabet == "dna"
    reason = general_model_obstacle(shape, settings) if wants_general else ""
    has_richer = any(not m.is_general for m in named[1:]) if named else rates is Rates.GAMMA
    size = shape, rates, 0 if settings.fixed_tree else settings.searches, settings.batch_seconds
    return StagePlan(
        omitted={"general_model": reason} if reason else {},
        batches={
            "explore": 0 if settings.fixed_tree else explore_batches(*size),
            "search": search_batches(*size) if has_richer else 0,
        },
        roles=[role for role in TREE_FILES if role != "general" or (wants_general and not reason)],
    )


def _check(settings: LikelihoodSettings, taxa: tuple[str, ...], states: str) -> None:
    if not states:
        return
    try:
        check_models(settings.named_models, is_protein=len(states) == 20)
    except UserError as error:
        raise UserError(f"`models`: {error}") from error
    for name, group in settings.clades.items():
        if len(group) > len(taxa) - 2:
            raise UserError(
                f"`clades`: '{name}' leaves fewer than two taxa outside, so every unrooted tree "
                "has it. Name a smaller group."
            )


def _trees(plan: Plan) -> dict[str, str]:
    return {role: TREE_FILES[role] for role in plan.roles}


STAGE = Stage(
    name="likelihood",
    title="the likelihood stage",
    order=30,
    settings=LikelihoodSettings,
    runs="default",
    plan=_plan,
    planned_by=[*MODEL_SETTINGS, "searches", "fixed_tree", "batch_seconds"],
    parts={"general_model": "the general model"},
    check=_check,
    trees=_trees,
    # Where another stage only borrows these steps, they fit the usual model alone.
    steps=[
        Step(
            "parts",
            {"setup": "work/{subset}/setup.json", "strata": f"{_FOLDER}/strata.tsv"},
            [*MODEL_SETTINGS, "matrix", "codon_start", "partitions", "split"],
            sees=["likelihood"],
        ),
        Step(
            "explore",
            {"found": "work/{subset}/explore.{batch}-of-{batches}.json"},
            ["seed", "outgroup", "searches"],
            is_target=False,
        ),
        Step(
            "choose",
            {"choice": "work/{subset}/choice.json"},
            ["seed", "outgroup", "exclude", "fixed_tree"],
            is_target=False,
        ),
        Step(
            "search",
            {"found": "work/{subset}/search.{batch}-of-{batches}.json"},
            ["seed", "outgroup", "searches"],
            is_target=False,
        ),
        Step(
            "likelihood",
            files(_FOLDER, tsv="models topologies topology_tests roots adequacy")
            | files("comparison/{subset}", tsv="clades leads hypotheses")
            | TREE_FILES
            | {
                "general_sites": f"{_FOLDER}/general.sitelh",
                "reversible_sites": f"{_FOLDER}/reversible.sitelh",
                "recommended_sites": f"{_FOLDER}/recommended.sitelh",
                "fits": "work/{subset}/fits.json",
                "support": "work/{subset}/support.json",
            },
            ["seed", "outgroup", "exclude", "trees", "fixed_tree", "clades"],
        ),
        Step(
            "diagnostics",
            files(_FOLDER, tsv="fits parts edges nodes divergence axis"),
            ["outgroup"],
        ),
    ],
    opening="phylowf.report.clades:opening",
    section="phylowf.report.phylogeny:likelihood_section",
    methods="phylowf.report.methods:likelihood",
)
