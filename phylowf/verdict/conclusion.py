"""The verdict, as `verdict.json` holds it. docs/outputs.md explains each field."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal, Self, TypedDict

Assumptions = Literal["hold", "violated", "untestable"]
ModelFit = Literal["not_rejected", "rejected", "not_tested"]
TreeChange = Literal["same", "differs", "differs_significantly", "not_tested", "too_few_data"]
Kind = Literal["clade", "tree", "constraint", "star", "fixed"]
Answer = Literal["supported", "best", "not_rejected", "rejected", "not_tested"]


class ChangedSplit(TypedDict):
    model: str
    taxa: list[str]


class DisputedClade(TypedDict):
    number: int
    description: str
    taxa: list[str]
    status: str
    cause: str
    confidence: int
    reason: str
    support_usual: float
    support_recommended: float


class CladeAnswer(TypedDict):
    """A paragraph is the question, the answer and the text."""

    number: int
    name: str
    question: str
    answer: str
    text: str
    members: list[str]


class Hypothesis(TypedDict):
    """The answer is the recommended model's. Only a clade has a status, support and rival."""

    name: str
    kind: Kind
    answer: Answer
    status: str | None
    support: float | None
    p_au: float | None
    p_au_usual: float | None
    p_au_rival: float | None


@dataclass(frozen=True)
class Verdict:
    """Each default says that nothing is known, so that an earlier version's file can be read."""

    assumptions: Assumptions = "untestable"
    p: float | None = None
    effect: float | None = None
    taxa: list[str] = field(default_factory=list)
    directions: dict[str, str] = field(default_factory=dict)
    model_fit: ModelFit = "not_tested"
    p_model_fit: float | None = None
    tree: TreeChange = "not_tested"
    p_au: float | None = None
    splits: list[ChangedSplit] = field(default_factory=list)
    moved: list[list[str]] = field(default_factory=list)
    statuses: dict[str, int] = field(default_factory=dict)
    statuses_in_tree: dict[str, int] = field(default_factory=dict)
    is_consensus: bool = False
    set_aside: list[str] = field(default_factory=list)
    rivalries: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    answers: list[CladeAnswer] = field(default_factory=list)
    clades: list[DisputedClade] = field(default_factory=list)
    hypotheses: list[Hypothesis] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    usual_model: str | None = None
    recommended_model: str | None = None
    adequate: bool | None = None
    unexplained: list[str] = field(default_factory=list)
    treatments: list[str] = field(default_factory=list)
    recommended_tree: str | None = None
    supported_tree: str | None = None
    plausible_trees: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    taxa_without_data: list[str] = field(default_factory=list)

    @property
    def is_fixed(self) -> bool:
        """Whether the user gave the tree."""
        return any(own["kind"] == "fixed" for own in self.hypotheses)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        return cls(**{f.name: saved[f.name] for f in fields(cls) if f.name in saved})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
