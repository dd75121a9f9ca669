"""Every tolerance, budget and switch of the likelihood that can change a result.

`provenance.json` records them. Scores are in units of log-likelihood. What only sizes a cache or a
batch, or guards against underflow, stays beside its code, as do the few constants of the kernels.
"""

# The models. A ridge r costs r x^2 / 2 for each value x.
DRIFT_RIDGE = 1.0
DRIFT_SCALER_RIDGE = 1.0
HETEROTACHY_RIDGE = 1.0
LENGTH_CLASS_RIDGE = 1.0
CODON_RATE_RIDGE = 1.0  # on the logarithms of the rates of +CP's strata
PROFILE_RATE_RIDGE = 1.0
PROFILE_RIDGE = 0.5  # on the logarithms of +E's changes to the published profiles
# The weight of a state that a small alphabet's profile does not favour, and the ridge on its log.
DISFAVOURED, DISFAVOURED_RIDGE = 0.05, 2.0
LONGEST_BRANCH = 50.0  # substitutions per site
SATURATED_BRANCH = 25.0  # a branch this long counts as being at that bound
LARGEST_RATIO = 1e4  # of exchangeabilities, weights and odds
RECODINGS = {"ACGT": "ry", "ACDEFGHIKLMNPQRSTVWY": "sr4"}
MATRIX_TOLERANCE, MATRIX_SITES = 0.5, 3000  # of the fits that choose a protein matrix
MIXTURE_MATRICES = ("LG", "ELM")  # that are tried with profiles, beside the usual model's
CHOICE_DEVIATIONS = 1.0  # by which a richer model must have the lower AIC

# The optimiser. A fit stops when its last steps gain less than its tolerance.
FULL_TOLERANCE, FULL_STEPS = 1e-5, 5000
FULL_SLACK = 0.02  # or, under a richer model, than this share of a tree's distance from the best
PROFILE_TOLERANCE, PROFILE_STEPS = 0.5, 150  # while +E's profiles are estimated
QUICK_TOLERANCE, QUICK_STEPS = 0.05, 300
LOCAL_TOLERANCE, LOCAL_STEPS = 0.03, 30  # of a refit of the branches around one move
GENERAL_LOCAL_WINDOW = 3  # the last steps that count there under a general model, which is slow
FINEST_GAIN = 0.004  # no tolerance is finer outside the compiled loop
CONVERGED_GAIN = 0.02  # that a further step may promise
MOST_ROUNDS, FIRST_STEPS, LATER_STEPS = 60, 15, 40  # between choices of the classes to follow
# The least posterior chance of a class that is followed at a site.
LEAST_CHANCE = 1e-4
# Only a sample is followed of those below this scale times the root of the tolerance for each
# parameter, which costs the fit about its tolerance. The bound is at most the second number, and at
# most the third for each site, since a fit would make too much of a class that is seldom drawn.
DRAWN_SCALE, MOST_DRAWN, MOST_DRAWN_PER_SITE = 1.5, 0.1, 1e-5
# A local refit is not scored again, so it follows no sample, but with so many classes or more only
# those with this share of the likeliest one's chance: for a rival, and for a move in a search.
MANY_CLASSES, LEAST_CHANCE_RIVAL, LEAST_CHANCE_MOVE = 12, 1e-2, 3e-2
RESTART_REACH = 5.0  # what a quick fit from a further start may yet gain
COMPILED_CELLS = 60_000  # taxa times patterns, below which the compiled loop fits plain DNA
FEWEST_TAXA_FOR_PARSIMONY_LENGTHS = 61  # smaller trees start from equal branch lengths
HETEROTACHY_STARTS = 2
# A general model's starts: at most so many, or the second number with few sites for each
# parameter; and no more than this effort, in patterns times classes times branches, pays for.
GENERAL_STARTS, FEW_SITES_PER_PARAMETER, GENERAL_EFFORT = (32, 192), 4, 600_000

# Strata. Each needs its own matrices for every class and branch, which for protein are costly.
FEWEST_IN_STRATUM, MOST_STRATA, MOST_PROTEIN_STRATA = 50, 24, 4
MOST_FRAMED_STRATA = 8  # with codon positions that were found unasked

# Enumeration. The trees this near the best are fitted fully, between these numbers of them.
ENUMERATION_WINDOW, REFITTED = 55.0, (10, 300)
SCREENED_SITES = 3000  # an alignment four times as long is first screened on so many

# Searches.
LEAST_GAIN, CAREFUL_LEAST_GAIN = 0.05, 0.01
CAREFUL_TOLERANCE, CAREFUL_STEPS = 2e-4, 1000
# A long alignment's moves are first tried on so many patterns of DNA or of protein, or on the least
# share, if that leaves out enough. One that loses there by so many deviations is dropped.
THINNED_PATTERNS, LEAST_THINNED_SHARE, MOST_THINNED_SHARE = (3000, 1000), 0.1, 0.4
THINNED_Z = 2.5
CLEAR_LOSS = 3.0  # a move that lost this much is not tried again
# A local refit stops when it gains less than this share of its distance from the current tree.
SEARCH_SLACK, RIVAL_SLACK, CROSS_SLACK, RESTART_SLACK = 0.2, 0.04, 0.02, 0.05
WHOLE_SLACK = 0.05  # likewise for a search's fit of the whole tree, under profiles
START_SLACK = 0.02  # and for the fit of a tree from which a further search starts
FORCED_REACH = 1.5  # times the best start's loss, beyond which a forced tree gets no whole fit
NEAR_MISSES = {"general": (24, 12.0), "other": (6, 4.0)}  # how many are refitted, from how far
BRANCH_RESTARTS = 4
SPR_RADIUS = 7  # branches, for subtrees that are neither long nor unusual in composition
FEWEST_SPRS = 10  # that a pass refits; half the number of taxa is added
INSERTION_BRANCHES = 3  # tried for each of the long or unusual subtrees
MOST_SPR_LOSS, MOST_SPR_LOSS_PER_SITE = 40.0, 0.02  # before refitting, which seldom makes up more
MOST_REINSERTED = 24  # outlying taxa, and at most a quarter of all
SEARCHES_UNDER_OTHERS = 1  # richer models than the recommended one

# Rivals, by the standard deviations that they lie behind a model's best tree.
HOPELESS_Z, CONTESTED_Z, CRITICAL_Z = 5.0, 4.0, 2.0
SEARCHED_Z = 1.0, 3.0  # under profiles, a better rival is searched for between these
SHARED_Z, SHARED_PER_TAXON = 1.5, 3  # the trees that every model scores
LEAST_DEVIATION = 0.1  # a difference within the fits' precision is none
RIVAL_SEARCHES, RIVALS_FITTED, OTHERS_FITTED, CHALLENGERS = 24, 60, 10, 4
MOST_REOPENINGS = 12  # when a rival proves better than the best tree
MOST_CONSENSUSES = 3  # that are scored in turn, since each adds trees to the votes
MOST_TESTED = 300  # trees, by SH and AU
MOST_LISTED_TIPS = 200_000  # in one model's screened trees in `topologies.tsv`
OTHER_ROOTS, TREES_PER_ROOT = 3, 4
FAR_SPLITS = 3  # another model's best tree with more new splits than this gets a full fit

# Resampling: between these numbers of replicates, as far as so many draws allow.
REPLICATES, REPLICATE_DRAWS = (4000, 1000), 8_000_000
NEAR_TIE = 0.5  # scores this close are ordered at random in a replicate
LEAST_VOTE = 0.1  # from some analysis, for a clade to be considered for the recommended tree
MOST_SUPPORT_REFUTED = 0.1  # without some places, for the recommended tree to set them aside
RECODED_VOTE = 0.5  # against one for each other analysis; recoded data hold about half the signal
VOTER_Z = 3.0  # an analysis that differs so much from the recommended model has no vote
ADEQUACY_REPLICATES, ADEQUACY_CELLS = (100, 20), 100_000_000

# Stretches that do not belong in their columns. A run's score must exceed the logarithm of the
# number of sites times branches by this margin, which allows for real data's misfit.
STRETCH_MARGIN, MOST_FROM_ONE_SITE = 20.0, 3.0

# Loci and runs that stand out: at this level, with this lead, and at most this share of the sites.
# A smaller lead is a likelihood ratio that one of some twenty places would reach at that level.
INFLUENCE_LEVEL, LEAST_INFLUENCE, LARGEST_INFLUENCE = 0.02, 7.0, 0.3
MOST_PLACES = 4  # on which one clade can hang
# A place must also lean the other way than the rest, by so many deviations, and hold this many of
# the lead's own. A clade hangs on places without which its support changes by this much.
LEANING_Z, LEAST_INFLUENCE_Z, SUPPORT_CHANGE = 3.0, 0.5, 0.35
FEWEST_LOCI_RESAMPLED, RUNS_RESAMPLED = 12, 30

# The verdict. `verdict/status.py` has the confidence that each status needs.
FEWEST_DECISIVE_SITES = 50  # with data on all four sides of a robust clade's branch
MOST_CONFIDENCE_IN_DOUBT = 0.9  # where that rule, or another, forbids `robust`
# Recoded data dissent from the first support for a usual clade, and fully from the second. It then
# has at least the first confidence, and its rivals at most the second.
RECODED_DISSENT, DISPUTED_CONFIDENCE = (0.5, 0.8), (0.1, 0.75)
# A model shows a bias if it leaves at most this share of a lead, and changes the extrapolated
# support by this much. The shift's z is no criterion: it jumps when one near rival passes another.
KEPT_LEAD, LOST_SUPPORT = 0.5, 0.25
CHANCE_Z = 2.0  # deviations of a shift that are not extrapolated
FREE_MOVE_LOSS = 3.0  # a rival this near, or within CRITICAL_Z, is one that missing data allow
DISAGREEMENT = 0.4  # between two analyses' support


def recorded() -> dict[str, object]:
    """All of the above, by name."""
    return {name.lower(): value for name, value in globals().items() if name.isupper()}
