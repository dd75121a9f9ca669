"""The store is a checkpoint, and a round's tasks can be shared out, with no digit changed."""

import numpy as np
import pytest

from phylowf.alignment.alphabet import DNA
from phylowf.likelihood.candidates import candidates
from phylowf.likelihood.data import Data
from phylowf.likelihood.inference.hypotheses import Hypotheses
from phylowf.likelihood.stage import infer
from phylowf.likelihood.tasks import run
from phylowf.likelihood.tasks.plan import Planner
from phylowf.likelihood.tasks.run import Runner
from phylowf.likelihood.tasks.store import Store
from phylowf.seeds import generator
from phylowf.studies.convergence import evolve_drifting, random_scenario
from phylowf.studies.sequences import numbered_taxa
from phylowf.tree.enumeration import random_topology
from phylowf.tree.moves import nni_neighbours

ALIGNMENT = evolve_drifting(random_scenario(9, generator(1, "a"), 1.5), 400, DNA, generator(1, "b"))


def tables(store=None, alignment=ALIGNMENT, **options):
    data = Data.of(alignment)
    found = infer(alignment, data, candidates(alignment, data), searches=2, store=store, **options)
    return {name: table.to_csv() for name, table in found.tables.items()}


@pytest.fixture(scope="module")
def expected():
    return tables()


@pytest.fixture
def written(monkeypatch):
    """The keys that are put into any store."""
    keys, put = [], Store.put
    monkeypatch.setattr(Store, "put", lambda *given: (put(*given), keys.append(given[1])))
    return keys


@pytest.mark.whole_stage
def test_a_run_that_is_killed_again_and_again_resumes_to_the_same_bytes(
    expected, tmp_path, monkeypatch
):
    keys, put, kills = [], Store.put, 0

    def put_and_die(store, key, result):
        put(store, key, result)
        keys.append(key)
        if len(keys) % 17 == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Store, "put", put_and_die)
    monkeypatch.setattr(run, "_WORTH_KEEPING", 0.0)  # so that searches resume between passes
    while True:
        try:
            assert tables(tmp_path) == expected
            break
        except KeyboardInterrupt:
            kills += 1
    assert kills > 3
    assert len(keys) == len(set(keys))


@pytest.mark.whole_stage
def test_shares_of_the_rounds_give_the_same_bytes_and_leave_nothing_to_do(
    expected, tmp_path, written
):
    data = Data.of(ALIGNMENT).canonical
    for number in range(40):
        for first in (2, 0, 1):
            plan = Planner(data, candidates(ALIGNMENT, data), Hypotheses(), 2).evidence()
            before = len(written)
            Runner(data, 1, tmp_path).run_share(plan, number, first, 3)
            if first == 0 and len(written) == before and number > 8:
                break
        else:
            continue
        break
    assert number < 39
    before = len(written)
    assert tables(tmp_path) == expected
    assert len(written) - before < before / 10


@pytest.mark.whole_stage
def test_a_damaged_file_is_computed_again_and_only_the_stores_own_are_removed(
    expected, tmp_path, written
):
    tables(tmp_path)
    damaged, first = sorted(tmp_path.iterdir())[:2], len(written)
    damaged[0].write_bytes(b"")
    damaged[1].write_bytes(damaged[1].read_bytes()[:-40])
    (tmp_path / "mine.npz").write_text("mine")
    (stale := tmp_path / f"{'0' * 32}.npz").write_text("")
    assert tables(tmp_path) == expected
    assert {path.stem for path in damaged} <= set(written[first:])
    assert ((tmp_path / "mine.npz").exists(), stale.exists()) == (True, False)


@pytest.mark.whole_stage
def test_a_further_clade_repeats_few_tasks_and_other_data_share_none(tmp_path, written):
    tables(tmp_path)
    first = set(written)
    tables(tmp_path, hypotheses=Hypotheses(clades={"mine": ["t1", "t5", "t9"]}))
    assert 0 < len(written) - len(first) < len(first) / 2
    tables(tmp_path, ALIGNMENT.at(np.arange(399)))
    assert first.isdisjoint(path.stem for path in tmp_path.iterdir())


def test_like_trees_are_stored_as_changes_and_come_back_with_their_roots(tmp_path, random):
    tree = random_topology(numbered_taxa(100), random).beside(3)
    near = [own.beside(3) for _, own in nni_neighbours(tree)]
    trees = [tree, *near, tree.beside(70), near[0].beside(70), tree]
    store = Store(tmp_path, tree.taxa, "")
    store.put("trees", trees)
    found = store.get("trees")
    assert [(own.clades, own.splits) for own in found] == [(t.clades, t.splits) for t in trees]
    assert (tmp_path / "trees.npz").stat().st_size < len(str(near[0].to_json())) * len(trees) / 5
