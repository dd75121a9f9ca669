"""The names `<subset>.<treatment>`. This is read with the Snakefile, so it imports nothing."""

# What each treatment does, as the Methods say it.
TREATMENTS = {
    "ry": "recoded as purines and pyrimidines",
    "ry3": "recoded as purines and pyrimidines at third codon positions",
    "aa": "translated",
    "dayhoff6": "recoded into six groups of amino acids (Dayhoff et al. 1978)",
    "sr4": "recoded into four groups of amino acids (Susko and Roger 2007)",
    "stripped": "stripped of the sites that differ most in composition (after Viklund et al. 2012)",
    "masked": "without the stretches of single taxa or clades that did not belong in their columns",
}
TREATED = rf"[^/]+\.(?:{'|'.join(TREATMENTS)})"


def split_name(subset: str) -> tuple[str, str]:
    """The untreated subset, and the treatment or nothing."""
    base, _, treatment = subset.rpartition(".")
    return (base, treatment) if base and treatment in TREATMENTS else (subset, "")
