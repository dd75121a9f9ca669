"""The nearest model that phylowf has to another program's."""

import re

from phylowf.errors import UserError
from phylowf.likelihood.models import model_named

# The terms that both programs have. Others may mean something else here: +E, +H and +P do.
_SHARED_TERM = re.compile(r"F[COQE]?|I|[GR]\d*|C\d0")


def nearest_model(written: str, is_protein: bool) -> tuple[str, list[str]]:
    """The name of a model, and the parts of the written one that it does not honour."""
    plain = written
    while plain != (shorter := re.sub(r"\{[^{}]*\}", "", plain)):
        plain = shorter
    matrix, *terms = re.split(r"[+*]", plain)
    if re.fullmatch(r"C\d0", matrix):  # IQ-TREE's short name for these profiles on Poisson's matrix
        matrix, terms = "Poisson", [matrix, *terms]
    lost = re.findall(r"\*\w+", plain)
    if not _is_known(matrix):
        lost, matrix = [matrix, *lost], "LG" if is_protein else "GTR"
        # Such a model may have unequal rates of its own, as LG4X has.
        terms += [] if any(term[:1] in "GRH" for term in terms) else ["G4"]
    kept: list[str] = []
    for term in dict.fromkeys(terms):  # some versions of IQ-TREE write +I twice
        if term == "FU" and is_protein:
            continue  # the matrix's own frequencies
        choices = (c for c in (term, *_stand_ins(term)) if _SHARED_TERM.fullmatch(c))
        chosen = next((c for c in choices if _is_known("+".join([matrix, *kept, c]))), None)
        kept += filter(None, [chosen])
        if chosen != term and f"*{term}" not in lost:
            lost.append(f"+{term}")
    return "+".join([matrix, *kept]), lost


def _stand_ins(term: str) -> list[str]:
    """Nearest first."""
    if re.fullmatch(r"C\d0", term):
        return sorted(("C60", "C20", "C10"), key=lambda own: abs(int(own[1:]) - int(term[1:])))
    if found := re.fullmatch(r"([GRH])(\d*)a?", term):
        return [f"{found[1].replace('H', 'R')}{found[2]}", "G4"]
    return ["FO"] if term == "FU" else []


def _is_known(name: str) -> bool:
    try:
        model_named(name)
    except UserError:
        return False
    return True
