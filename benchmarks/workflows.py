"""Whole runs on two cores: `python -m benchmarks.workflows [CASE ...]`."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Cost, Row, data, main, run_workflow
from phylowf.alignment.partitions import nexus_partitions
from phylowf.alignment.read import write_fasta
from phylowf.files.text import read_json, write_text
from phylowf.seeds import generator
from phylowf.studies.sequences import evolve, random_tree
from phylowf.tables import read_table

Settings = dict[str, Any]


def real(name: str, **settings: Any) -> Callable[[Path], Settings]:
    def dataset(_: Path) -> Settings:
        files = {k: str(data(name, v)) for k, v in settings.items() if k in ("partitions", "dates")}
        return settings | files | {"alignment": str(data(name))}

    return dataset


def simulated(taxa: int, sites: int, loci: int = 0, **settings: Any) -> Callable[[Path], Settings]:
    def dataset(folder: Path) -> Settings:
        random = generator(1, "workflow", taxa, sites)
        alignment = evolve(random_tree(taxa, random), sites, random, kappa=4, shape=0.5)
        write_fasta(folder / "alignment.fasta", alignment)
        pieces = enumerate(np.split(np.arange(sites), loci or 1), 1)
        write_text(folder / "loci.nex", nexus_partitions({f"locus{n}": at for n, at in pieces}))
        return settings | {
            "alignment": "alignment.fasta",
            "partitions": "loci.nex" if loci else None,
        }

    return dataset


CASES = {
    "7_taxa_2000_sites": simulated(7, 2000),
    "laurasiatherian": real("laurasiatherian", outgroup="Platypus"),
    "laurasiatherian_models": real("laurasiatherian", outgroup="Platypus", stages=["model_test"]),
    "chloroplast": real("protein_chloroplast"),
    "turtles": real("turtle_chiari2012", partitions="partitions.nex"),
    "yeasts": real("yeast_rokas2003", partitions="partitions.nex"),
    "symbiont_proteins": real("symbiont_protein_husnik2011", outgroup="Pseudomonas_aeruginosa"),
    "microsporidia_clades": real(
        "microsporidia_brinkmann2005", outgroup="Pyrococcus", stages=["likelihood"]
    ),
    "nematode_clades": real("nematode_lartillot2007", outgroup="Schizosacc", stages=["likelihood"]),
    "flatfish_clades": real("flatfish_betancur2013", stages=["likelihood"]),
    "flu": real("flu_np_worobey2014"),
    "flu_parsimony": real("flu_np_worobey2014", stages=["parsimony", "distance"]),
    "flu_dates": real("flu_np_worobey2014", dates="dates.tsv", stages=["clock"]),
    "100_taxa_5000_sites": simulated(100, 5000, stages=["model_test"]),
    "200_loci": simulated(100, 100_000, 200, stages=["symmetry"]),
    "2000_loci": simulated(100, 1_000_000, 2000, stages=["symmetry"]),
}


def run_case(case: str, folder: Path, cores: int = 2, **environment: str) -> Cost:
    """From nothing, whatever the folder holds."""
    shutil.rmtree(folder / "results", ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    return run_workflow(CASES[case](folder), folder, cores, **environment)


def outcome(results: Path) -> str:
    verdict = read_json(results / "comparison/all/verdict.json")
    found = [verdict["assumptions"], verdict["model_fit"], verdict["tree"]]
    if verdict["models"]:
        fitted = read_table(results / "likelihood/all/topologies.tsv")
        best = fitted[fitted["model"] == verdict["recommended_model"]].iloc[0]
        found.append(f"{best['model']} {best['log_likelihood']:.2f}")
    if verdict["model_fit"] != "not_tested":
        converged = read_table(results / "model_test/all/bootstrap.tsv")["converged"].mean()
        found.append(f"{converged:.0%} of replicates converged")
    if (results / "parsimony").exists():
        found.append(
            f"JC length {read_table(results / 'parsimony/all/trees.tsv').length_jc[0]:.2f}"
        )
    return "; ".join(found)


def whole_run(name: str) -> Callable[[Path], list[Row]]:
    def case(folder: Path) -> list[Row]:
        cost = run_case(name, folder)._asdict()
        del cost["output"]
        return [{"case": name} | cost | {"outcome": outcome(folder / "results/data")}]

    case.__name__ = name
    return case


if __name__ == "__main__":
    main({"workflows.tsv": [*map(whole_run, CASES)]})
