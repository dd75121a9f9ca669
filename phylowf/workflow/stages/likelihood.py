"""Trees under the usual model and under richer ones, and the verdict on each clade."""

from phylowf.errors import UserError
from phylowf.likelihood.models import (
    PROFILE_SETS,
    PROTEIN_MATRICES,
    RATES,
    Model,
    automatic_models,
    check_models,
    general_obstacle,
    model_named,
)
from phylowf.likelihood.models.kinds import Rates
from phylowf.workflow.forecast import effort_of
from phylowf.workflow.record import Plan, Shape, Stage, StagePlan, Step, files
from phylowf.workflow.settings import NAMES, TAXA, TEXT, Setting, Settings, one_of, whole_number

_FOLDER = "likelihood/{subset}"
_MOST_CLADES = 100
STORE = "work/{subset}/fits"  # the folder of the finished tasks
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
        "the usual model, and then others or `auto`", {**NAMES, "minItems": 1}, ["auto"]
    )
    locus_models = Setting[dict[str, str]](
        "the usual model of each locus, or set of loci, that has its own",
        {"type": "object", "propertyNames": TEXT, "additionalProperties": TEXT},
        {},
        example={"cox1": "TIM2+F+I+G4"},
    )
    general_model = Setting[bool](
        "whether `auto` includes the general model, which no status uses", {"type": "boolean"}, True
    )
    usual_tree = Setting[str | None](
        "take this tree, with its supports, as the usual model's",
        TEXT,
        example="myrun.treefile",
        is_file=True,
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
        return [model_named(name, self.profiles) for name in self.models if name != "auto"]

    def for_alphabet(self, alphabet: str | None) -> "LikelihoodSettings":
        """The models are for the data as given. Recoded or translated, they get their own."""
        named = [*self.named_models[:1], *map(model_named, self.locus_models.values())]
        suited = {"protein" if model.is_for_protein else "dna" for model in named}
        if not named or suited == {alphabet} or (alphabet == "mixed" and "protein" in suited):
            return self
        rates = next((word for word, kind in RATES.items() if kind is named[0].rates), "gamma")
        rates = "gamma" if "auto" in self.models else rates
        return LikelihoodSettings({**self, "models": ["auto"], "locus_models": {}, "rates": rates})

    @property
    def usual_rates(self) -> Rates:
        return self.named_models[0].rates if self.named_models else RATES[self.rates]


MODEL_SETTINGS = ["models", "locus_models", "general_model", "profiles", "rates"]
_TASK_SETTINGS = ["seed", "outgroup", "exclude", "searches", "fixed_tree", "usual_tree"]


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
    from phylowf.workflow.plan import task_batches

    if reason := obstacle(shape):
        return StagePlan(reason)
    settings = settings.for_alphabet(shape.alphabet)
    named = settings.named_models
    models = named or [Model("LG" if shape.has_protein else "GTR", settings.usual_rates)]
    if "auto" in settings.models:
        models = models + automatic_models(
            models[0],
            settings.profiles,
            has_codons=False,  # they are not yet known, and cost little
            challenged=bool(named or settings.locus_models) or settings.rates == "gamma",
            general=settings.general_model and shape.alphabet == "dna",
        )
    wants_general = any(model.is_general for model in models) and not settings.locus_models
    reason = general_model_obstacle(shape, settings) if wants_general else ""
    has_general = wants_general and not reason
    models = [model for model in dict.fromkeys(models) if has_general or not model.is_general]
    effort = effort_of(models, shape.has_protein, settings.searches)
    return StagePlan(
        effort=effort,
        omitted={"general_model": reason} if reason else {},
        batches={"likelihood_tasks": task_batches(shape, effort, settings.batch_seconds)},
        roles=[role for role in TREE_FILES if role != "general" or has_general],
    )


def _check(settings: LikelihoodSettings, taxa: tuple[str, ...], states: str) -> None:
    if not states:
        return
    try:
        if settings.models[0] == "auto" and len(settings.models) > 1:
            raise UserError("the usual model comes first. Put it before `auto`.")
        check_models(settings.named_models, is_protein=len(states) >= 20)
    except UserError as error:
        raise UserError(f"`models`: {error}") from error
    for locus, name in settings.locus_models.items():
        try:
            model = model_named(name)
            check_models([model], model.is_for_protein if len(states) > 20 else len(states) == 20)
        except UserError as error:
            raise UserError(f"`locus_models`, {locus}: {error}") from error
    if settings.usual_tree and settings.fixed_tree:
        raise UserError("`fixed_tree` is every model's tree. Remove it, or `usual_tree`.")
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
    planned_by=[*MODEL_SETTINGS, "batch_seconds", "searches"],
    parts={"general_model": "the general model"},
    check=_check,
    trees=_trees,
    # Where another stage only borrows these steps, they fit the usual model alone.
    steps=[
        Step(
            "parts",
            {"setup": "work/{subset}/setup.json"} | files(_FOLDER, tsv="strata frames"),
            [*MODEL_SETTINGS, "matrix", "codon_start", "partitions", "split"],
            sees=["likelihood"],
        ),
        Step("outliers", files("alignment", tsv="outliers"), ["partitions", "outgroup"]),
        Step(
            "likelihood_tasks",
            {"done": "work/{subset}/tasks.{batch}-of-{batches}.json"},
            _TASK_SETTINGS,
            is_target=False,
        ),
        Step(
            "likelihood",
            files(_FOLDER, tsv="models topologies topology_tests roots adequacy")
            | files("comparison/{subset}", tsv="clades leads hypotheses influence")
            | TREE_FILES
            | {
                "general_sites": f"{_FOLDER}/general.sitelh",
                "reversible_sites": f"{_FOLDER}/reversible.sitelh",
                "recommended_sites": f"{_FOLDER}/recommended.sitelh",
                "fits": "work/{subset}/fits.json",
                "support": "work/{subset}/support.json",
                "site_leads": "work/{subset}/site_leads.tsv",
            },
            [*_TASK_SETTINGS, "trees", "clades", "codon_start", "partitions"],
            sees=["gene_trees"],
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
