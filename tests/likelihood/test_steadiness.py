"""What should not matter to the verdict does not."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.runs import judge_of, run_of
from benchmarks.simulated import simulation
from benchmarks.steadiness import changed_runs, statuses
from phylowf.likelihood import policy
from phylowf.likelihood.data import Data
from phylowf.likelihood.fit import fit_tree, with_starts
from phylowf.likelihood.models import BH, BH_G
from phylowf.studies.sequences import evolve, random_tree
from phylowf.verdict.status import ACCUSED, RECOVERED_FROM, Status


def accused(found):
    return {split for split, status in found.items() if status in ACCUSED}


@pytest.mark.whole_stage
def test_the_seed_the_names_and_the_columns_change_no_status_nor_the_outgroup_an_accusation():
    problem = simulation("drift.0")
    first, others = statuses(problem), dict(changed_runs(problem))
    assert accused(others.pop("No outgroup")) == accused(first) != set()
    assert others == dict.fromkeys(["Another seed", "Other names", "Shuffled columns"], first)


@pytest.mark.whole_stage
@pytest.mark.parametrize("name", ["heterotachy.2", "two_axes.0"])
def test_a_clade_that_only_the_recommended_tree_has_needs_evidence_to_be_recovered(name):
    problem = simulation(name)
    judge = judge_of(problem, run_of(problem).evidence)
    new = [clade for clade in judge.clades() if clade.split not in judge.usual_tree.splits]
    assert any(clade.confidence < RECOVERED_FROM for clade in new)
    for clade in new:
        assert clade.status != Status.RECOVERED or problem.truth(clade.split)
        assert clade.status != Status.RECOVERED or clade.confidence >= RECOVERED_FROM


@pytest.mark.parametrize("model", [BH, BH_G], ids=lambda model: model.name)
def test_a_general_model_makes_no_hidden_states_of_absent_bases(random, model):
    alignment = evolve(tree := random_tree(6, random), 300, random)
    two_bases = alignment.symbols.tobytes().translate(bytes.maketrans(b"CG", b"TA"))
    symbols = np.frombuffer(two_bases, np.uint8).reshape(alignment.symbols.shape)
    data = Data.of(replace(alignment, symbols=symbols))
    fit = with_starts(fit_tree(model, data, tree), data, 8, seed=1)
    assert fit.converged
    assert fit.estimates[0].steps < policy.QUICK_STEPS
    assert fit.processes(data)[0].marginals(fit.tree)[..., 1:3].max() < 1e-9
