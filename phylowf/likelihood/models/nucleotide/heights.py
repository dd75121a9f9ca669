"""Edge lengths that obey a clock.

Heights are in substitutions per site. A tip's is its age times the rate; with rate 0 all tips are
level. An inner node can be no lower than its oldest tip, and its parameter is the share of the way
from there up to its parent, so that any parameters in [0, 1] give a valid tree. The root's
parameter, which takes the place of edge 0's, is its height above the oldest tip.

`rows` holds the edge lengths, the derivatives by them, the heights and the derivatives by those.
"""

from phylowf.arrays import Floats, Integers
from phylowf.compilation.jit import inner_kernel
from phylowf.likelihood.models.nucleotide.layout import CLOCK_RATE, SHARED

ROOT_HEIGHT = SHARED
_LENGTH, _BY_LENGTH, _HEIGHT, _BY_HEIGHT = range(4)


@inner_kernel
def clock_lengths(parents: Integers, oldest_tips: Floats, parameters: Floats, rows: Floats) -> None:
    root = len(parents) - 1
    rows[_HEIGHT, root] = parameters[CLOCK_RATE] * oldest_tips[root] + parameters[ROOT_HEIGHT]
    for node in range(root - 1, -1, -1):
        room = rows[_HEIGHT, parents[node]] - parameters[CLOCK_RATE] * oldest_tips[node]
        share = parameters[SHARED + node] if node else 0.0
        rows[_LENGTH, node] = max(room * (1 - share), 0.0)
        rows[_HEIGHT, node] = rows[_HEIGHT, parents[node]] - rows[_LENGTH, node]


@inner_kernel
def clock_derivatives(
    parents: Integers, oldest_tips: Floats, parameters: Floats, rows: Floats, derivatives: Floats
) -> None:
    root = len(parents) - 1
    for node in range(root + 1):
        rows[_BY_HEIGHT, node] = 0.0
    for node in range(root):
        room = rows[_HEIGHT, parents[node]] - parameters[CLOCK_RATE] * oldest_tips[node]
        share = parameters[SHARED + node] if node else 0.0
        by_length = rows[_BY_LENGTH, node] - rows[_BY_HEIGHT, node]
        derivatives[SHARED + node] = -by_length * room
        derivatives[CLOCK_RATE] -= by_length * (1 - share) * oldest_tips[node]
        rows[_BY_HEIGHT, parents[node]] += rows[_BY_HEIGHT, node] + by_length * (1 - share)
    derivatives[ROOT_HEIGHT] = rows[_BY_HEIGHT, root]
    derivatives[CLOCK_RATE] += rows[_BY_HEIGHT, root] * oldest_tips[root]
