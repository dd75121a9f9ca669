"""The kinds of part that a model is composed of. They are integers for the kernels' sake."""

from enum import IntEnum


class Edges(IntEnum):
    """What each edge has for itself."""

    LENGTH = 0
    DRIFT = 1  # a length, and a place on the axis of composition
    RATE_MATRIX = 2
    TRANSITION_MATRIX = 3


class Rates(IntEnum):
    """How rates vary among sites."""

    EQUAL = 0
    INVARIABLE = 1
    GAMMA = 2
    FREE = 3
