"""The files that hand a verdict on its tree to the user."""

from collections.abc import Sequence
from pathlib import Path

from phylowf.files.text import write_text
from phylowf.tables import write_table
from phylowf.verdict.conclusion import Verdict
from phylowf.verdict.exports import itol_files, nexus_text, portable_newick, spelling_table
from phylowf.verdict.judged_tree import JudgedTree
from phylowf.verdict.markdown import answers_markdown


def write_answers(
    comparison: Path, figures: Path, verdict: Verdict, judged: JudgedTree, taxa: Sequence[str]
) -> None:
    """
    Args:
        comparison, figures: The subset's two folders.
        taxa: The whole dataset's.
    """
    from phylowf.verdict.figure import figure_files  # slow to import, and needed only with a tree

    write_text(comparison / "answers.md", answers_markdown(verdict, judged.has_outgroup))
    write_text(comparison / "annotated.nex", nexus_text(judged))
    write_text(comparison / "supported.nwk", f"{verdict.supported_tree}\n")
    for name, text in itol_files(judged).items():
        write_text(comparison / "itol" / name, text)
    spellings = spelling_table(taxa)
    if (spellings["taxon"] != spellings["label"]).any():
        write_table(comparison / "names.tsv", spellings)
        write_text(comparison / "portable.nwk", portable_newick(judged, spellings))
    figures.mkdir(parents=True, exist_ok=True)
    for kind, content in figure_files(judged).items():
        (figures / f"recommended.{kind}").write_bytes(content)
