import numpy as np
import pytest

from phylowf.studies import admixture, felsenstein, recombination
from phylowf.studies.batches import run_batch, study_table
from phylowf.studies.zone import parsimony_margin

# Percentages of 200,000 replicates of an independent implementation, in the order of `run`.
FREQUENCIES = {
    ("random", 4): (100, 100, 100, 100, 100),
    ("random", 5): (99.871, 100, 96.53, 99.871, 94.91),
    ("random", 6): (99.59, 99.999, 92.57, 99.891, 85.57),
    ("random", 8): (98.72, 99.979, 86.59, 99.57, 64.89),
    ("random", 10): (98.08, 99.953, 82.39, 99.08, 49.08),
    ("random", 20): (98.16, 99.77, 71.09, 97.78, 18.31),
    ("additive", 4): (100, 100, 100, 100, 100),
    ("additive", 5): (100, 100, 95.56, 100, 95.84),
    ("additive", 6): (100, 100, 88.53, 100, 92.07),
    ("additive", 8): (100, 100, 78.40, 100, 86.79),
    ("additive", 10): (100, 100, 72.56, 100, 83.41),
    ("additive", 20): (100, 100, 61.00, 100, 75.93),
    ("perturbed", 4): (100, 100, 100, 100, 100),
    ("perturbed", 5): (99.995, 100, 95.97, 99.995, 95.13),
    ("perturbed", 6): (99.989, 100, 89.78, 99.994, 89.89),
    ("perturbed", 8): (99.986, 100, 80.51, 99.996, 81.09),
    ("perturbed", 10): (99.975, 100, 74.57, 99.986, 74.30),
    ("perturbed", 20): (99.888, 99.999, 62.27, 99.886, 57.17),
    ("control", 5): (66.64, 90.06, 33.40, 53.31, 81.90),
    ("control", 10): (66.64, 78.65, 33.20, 50.33, 22.10),
    ("control", 20): (66.65, 76.62, 33.22, 47.82, 3.16),
}


@pytest.mark.parametrize(
    "cell", admixture.CELLS, ids=lambda cell: "-".join(map(str, cell.values()))
)
def test_admixture_frequencies_lie_within_four_standard_errors(cell):
    found = np.array(list(admixture.run(20_000, seed=1, **cell).values()))
    expected = np.array(FREQUENCIES[cell["scenario"], cell["taxa"]]) / 100
    pooled = (found + 10 * expected) / 11
    variance = pooled * (1 - pooled) * (1 / 20_000 + 1 / 200_000)
    assert (np.abs(found - expected) <= 4 * np.sqrt(variance)).all()


def test_batches_do_not_change_a_study():
    batches = [run_batch("admixture", 20, 1, first, 3) for first in (2, 0, 1)]
    assert study_table(batches).equals(study_table([run_batch("admixture", 20, 1)]))


def test_parsimony_fails_in_the_felsenstein_zone_and_likelihood_does_not():
    assert parsimony_margin(0.4, 0.05) < 0 < parsimony_margin(0.1, 0.05)
    inside = felsenstein.run(20, 1, taxa=4, sites=4000, long=0.4, short=0.05)
    assert inside["in_zone"]
    assert inside["fitch"] < 0.2
    assert inside["GTR"] > 0.8
    assert felsenstein.run(20, 1, taxa=4, sites=4000, long=0.1, short=0.05)["fitch"] == 1


def test_one_long_tip_misleads_the_jc_length_and_not_fitch():
    found = felsenstein.run(30, 1, **felsenstein.CELLS[-1])
    assert found["probability_parsimony"] < 0.85
    assert found["fitch"] > 0.95


def test_recombination_makes_a_true_clock_fail():
    assert recombination.run(20, 1, rho=0)["rejected"] <= 0.2
    assert recombination.run(20, 1, rho=16)["rejected"] >= 0.5
