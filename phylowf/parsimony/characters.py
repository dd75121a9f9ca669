"""An alignment as parsimony sees it."""

from dataclasses import dataclass, replace

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.alphabet import GAP
from phylowf.alignment.patterns import Patterns
from phylowf.tree.tree import Taxa


@dataclass(frozen=True, eq=False)
class Characters:
    taxa: Taxa
    states: str
    patterns: Patterns

    @classmethod
    def of(cls, alignment: Alignment, gap_is_state: bool = False) -> "Characters":
        """With gaps as a state, `N` is any residue and `?` is any residue or a gap."""
        masks, states = alignment.masks(), alignment.alphabet.states
        if gap_is_state:
            masks[alignment.symbols == GAP] = 1 << len(states)
            masks[alignment.symbols == ord("?")] |= 1 << len(states)
        return cls(alignment.taxa, states + "-" * gap_is_state, Patterns.of(masks))

    @property
    def any_state(self) -> int:
        return (1 << len(self.states)) - 1

    def resampled(self, random: np.random.Generator) -> "Characters":
        """A bootstrap replicate: the same patterns with new weights."""
        drawn = random.choice(self.patterns.of_site, len(self.patterns.of_site))
        weights = np.bincount(drawn, minlength=len(self.patterns.weights)).astype(float)
        return replace(self, patterns=self.patterns._replace(weights=weights, of_site=drawn))
