"""Typed settings, and those that belong to no one stage."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, Self, TypeVar, cast, overload

Value = TypeVar("Value")

# Pieces of JSON Schema. config/schema.yaml has the definitions that they refer to.
TEXT = {"$ref": "#/$defs/text"}
NAMES = {"$ref": "#/$defs/names"}
# Checks and jobs get these in the data's own spelling; see naming.py.
TAXON = {"$ref": "#/$defs/taxon"}
TAXA = {"$ref": "#/$defs/taxa"}


def whole_number(least: int, most: int) -> dict[str, Any]:
    return {"type": "integer", "minimum": least, "maximum": most}


def one_of(*choices: object) -> dict[str, Any]:
    return {"enum": list(choices)}


class Setting(Generic[Value]):
    """One setting of a dataset, as an attribute of a `Settings` class.

    Args:
        schema: JSON Schema for its value.
        example: What `phylowf init` shows, if the default would say nothing.
        is_file: Whether text names a file, whose content then decides on reruns.
    """

    def __init__(
        self,
        description: str,
        schema: Mapping[str, Any],
        default: Value | None = None,
        example: Value | None = None,
        is_file: bool = False,
    ) -> None:
        self.is_file = is_file
        self.schema: dict[str, Any] = {"description": description, **schema}
        if default is not None:
            self.schema["default"] = default
        if example is not None:
            self.schema["examples"] = [example]

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, settings: None, owner: type) -> Self: ...
    @overload
    def __get__(self, settings: "Settings", owner: type) -> Value: ...
    def __get__(self, settings: "Settings | None", owner: type) -> Self | Value:
        return self if settings is None else cast(Value, settings[self.name])


class Settings(Mapping[str, Any]):
    """A dataset's settings. A stage's record adds its own in a subclass.

    A job is given only those that its step lists, so it cannot depend on another unnoticed.
    """

    alignment = Setting[str | None](
        "an alignment, or a folder with one alignment per locus", TEXT, is_file=True
    )
    distances = Setting[str | None](
        "a distance matrix in place of an alignment", TEXT, example="distances.phy", is_file=True
    )
    download = Setting[dict[str, Any] | None](
        "where to fetch the alignment from", {"$ref": "#/$defs/download"}
    )
    alphabet = Setting[str]("what the sequences are", one_of("auto", "dna", "protein"), "auto")
    codon_start = Setting[int | dict[str, int] | None](
        "the site of the first whole codon, or that site within each coding locus",
        {
            "type": ["integer", "object"],
            "minimum": 1,
            "propertyNames": TEXT,
            "additionalProperties": {"$ref": "#/$defs/site"},
        },
        example=1,
    )
    partitions = Setting[str | None](
        "the loci, as NEXUS character sets or a RAxML partition file",
        TEXT,
        example="genes.nex",
        is_file=True,
    )
    constant_sites = Setting[list[int] | None](
        "the numbers of constant A, C, G and T that an alignment of variable sites lacks",
        {"type": "array", "minItems": 4, "maxItems": 4, "items": {"type": "integer", "minimum": 0}},
        example=[15000, 14000, 14500, 16000],
    )
    analyse = Setting[list[str]]("the subsets that get trees", {**NAMES, "minItems": 1}, ["all"])
    outgroup = Setting[list[str]]("one taxon or several", TAXA, [], ["Taxon_A"])
    exclude = Setting[list[str]]("taxa to leave out", TAXA, [], ["Taxon_B"])
    exclude_loci = Setting[list[str]](
        "loci, or ranges of columns, to leave out", NAMES, [], ["locus_1"]
    )
    min_occupancy = Setting[float](
        "leave out the loci that fewer than this share of the taxa have",
        {"type": "number", "minimum": 0, "maximum": 1},
        0,
        0.5,
    )
    trees = Setting[str | None](
        "further topologies to score and test", TEXT, example="rivals.nwk", is_file=True
    )
    fixed_tree = Setting[str | None](
        "use this topology and its root, and search for none",
        TEXT,
        example="known.nwk",
        is_file=True,
    )
    support = Setting[int](
        "bootstrap replicates for the NJ and Fitch trees", whole_number(0, 10_000), 100
    )
    # The records give its choices and its default.
    stages = Setting[list[str]](
        "what to run; a stage brings in those that it needs", {"type": "array"}
    )

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    @property
    def seed(self) -> int:
        return int(self["seed"])

    @property
    def batch_seconds(self) -> float:
        return float(self["batch_seconds"])

    @property
    def origin(self) -> str:
        """The path of the data."""
        return str(self.distances or self.alignment)

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            raise KeyError(f"`{name}` is not among the settings that the step's record lists")
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
