"""A finished run of IQ-TREE or RAxML-NG as a dataset's settings."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from phylowf.alignment.partitions import nexus_partitions
from phylowf.alignment.subsets import RESERVED
from phylowf.audit.finished import FinishedRun
from phylowf.audit.iqtree import REPORT, read_iqtree
from phylowf.audit.models import nearest_model
from phylowf.audit.raxml import BEST_MODEL, read_raxml
from phylowf.audit.sites import Sites, find_sites
from phylowf.errors import UserError, listing
from phylowf.files.text import PathLike

_READERS = {REPORT: read_iqtree, BEST_MODEL: read_raxml}
_OF_A_RUN = r"\.(iqtree|treefile|contree|log|best_(model|scheme)\.nex|raxml(\.\w+)?)$"
_UNUSED = "in_no_partition"


class Audit(NamedTuple):
    """
    Attributes:
        files: For each further setting, the suffix and the text of a file that it is to name.
        summary: What was read, in a sentence.
        notes: What phylowf does otherwise than the run.
    """

    name: str
    settings: dict[str, Any]
    files: dict[str, tuple[str, str]]
    summary: str
    notes: list[str]

    def overridden(
        self, given: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, tuple[str, str]]]:
        """The settings and the files, once the user's own settings have taken their places."""
        settings = dict(self.settings)
        if given.keys() & {"models", "partitions"}:
            settings.pop("locus_models", None)
        if "partitions" in given:
            settings.pop("exclude_loci", None)
        if given.keys() & {"codon_start", "partitions"} and "locus_models" not in settings:
            del settings["split"]
        if left_out := [*settings.get("exclude_loci", ()), *given.get("exclude_loci", ())]:
            given = given | {"exclude_loci": left_out}
        replaced = {*given, *["usual_tree"] * ("fixed_tree" in given)}
        return settings | given, {k: own for k, own in self.files.items() if k not in replaced}


def audit_of(prefix: PathLike, alignment: PathLike | None = None) -> Audit:
    """Read a run, by its prefix, by one of its files, or by a folder that holds no other run."""
    run = _read(Path(prefix))
    sites = find_sites(run, Path(alignment) if alignment else None)
    names, (models, notes) = _locus_names(run), _models(run)
    # Where the data are mixed, `models` names one for protein.
    largest = max(
        range(len(names)), key=lambda n: (run.partitions[n].is_protein, len(sites.columns[n]))
    )
    settings: dict[str, Any] = {"models": [models[largest], "auto"], "split": "none"}
    files = {"usual_tree": (".nwk", run.tree)}
    if sites.path:
        settings["alignment"] = str(sites.path)
    else:
        rows = zip(sites.taxa, sites.symbols, strict=True)
        files["alignment"] = ".fasta", "".join(f">{n}\n{r.tobytes().decode()}\n" for n, r in rows)

    loci = dict(zip(names, sites.columns, strict=True))
    protein = [name for name, own in zip(names, run.partitions, strict=True) if own.is_protein]
    if len(protein) in (0, len(names)):
        settings["alphabet"] = "protein" if protein else "dna"
    by_stratum = {}
    for name, partition, model in zip(names, run.partitions, models, strict=True):
        stratum = name if partition.group is None else f"merged_{partition.group + 1}"
        by_stratum[stratum] = model
        if stratum != name:  # a set that consists of other sets is no locus
            loci[stratum] = np.union1d(loci.get(stratum, loci[name]), loci[name])
            protein += [stratum] * (partition.is_protein and stratum not in protein)
    if len(names) > 1:
        settings |= {"split": "loci", "locus_models": by_stratum}
    unused = np.setdiff1d(np.arange(sites.symbols.shape[1]), np.concatenate(sites.columns))
    if len(unused):
        loci[_UNUSED], settings["exclude_loci"] = unused, [_UNUSED]
    if len(loci) > 1:
        files["partitions"] = ".nex", nexus_partitions(loci, protein)
    given = {"outgroup": list(run.outgroup), "constant_sites": list(run.constant_sites)}
    settings |= {key: value for key, value in given.items() if value}
    return Audit(run.prefix.name, settings, files, _summary(run, sites), [*notes, *run.notes])


def _read(path: Path) -> FinishedRun:
    stem = path.with_name(re.sub(_OF_A_RUN, "", path.name)) if path.suffix else path
    own = BEST_MODEL if ".raxml" in path.name.removeprefix(stem.name) else REPORT
    tried = [*((path, ending) for ending in _READERS), (stem, own)]
    found = [(p, e) for p, e in dict.fromkeys(tried) if Path(f"{p}{e}").is_file()]
    if not found and path.is_dir():
        found = [(Path(str(f).removesuffix(e)), e) for e in _READERS for f in path.glob(f"*{e}")]
    if len(found) > 1:
        runs = listing(sorted(f"{prefix}{ending}" for prefix, ending in found))
        raise UserError(f"{path} may be any of several runs. Name one of {runs}.")
    if not found:
        is_begun = any(Path(f"{stem}{end}").exists() for end in (".ckp.gz", ".raxml.ckp"))
        raise UserError(
            f"{path}: {'the run has not finished' if is_begun else 'no run has this prefix'}. "
            f"A finished one has {stem.name}{REPORT} or {stem.name}{BEST_MODEL}."
        )
    return _READERS[found[0][1]](found[0][0])


def _locus_names(run: FinishedRun) -> list[str]:
    """A name that phylowf has for a subset of its own gets a prefix."""
    names = (partition.name for partition in run.partitions)
    return [f"partition_{name}" if name.lower() in RESERVED else name for name in names]


def _models(run: FinishedRun) -> tuple[list[str], list[str]]:
    """Each partition's, and a note on each that is not the run's own."""
    models, changed = [], defaultdict(list)
    for partition in run.partitions:
        model, lost = nearest_model(partition.model, partition.is_protein)
        models.append(model)
        if lost:
            changed[listing(lost), partition.model, model].append(partition.name)
    notes = [
        f"phylowf has no {lost}, so it fits {model} in place of {written:.80}"
        + (f" to {listing(names, 4)}." if len(models) > 1 else ".")
        for (lost, written, model), names in changed.items()
    ]
    return models, notes


def _summary(run: FinishedRun, sites: Sites) -> str:
    count, models = len(run.partitions), dict.fromkeys(p.model for p in run.partitions)
    groups = len({p.name if p.group is None else p.group for p in run.partitions})
    facts = [
        f"{len(sites.taxa):,} taxa and {sum(map(len, sites.columns)):,} sites",
        f"from {sites.path or 'several files'}",
        *[f"in {count:,} partitions"] * (count > 1),
        *[f"merged into {groups:,}"] * (groups < count),
        f"under {listing((f'{model:.80}' for model in models), 3)}",
        f"with {run.support or 'no'} support",
    ]
    score = f" Its log-likelihood is {run.log_likelihood:.3f}." if run.log_likelihood else ""
    return f"{run.program} analysed {', '.join(facts)}.{score}"
