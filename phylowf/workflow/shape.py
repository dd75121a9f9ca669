"""Measuring a subset for its plan."""

from collections.abc import Sequence

import numpy as np

from phylowf.alignment.alignment import Alignment
from phylowf.alignment.patterns import Patterns
from phylowf.alignment.recoding import recoded_columns
from phylowf.workflow.record import Shape


def shape_of(subset: Alignment, constant_sites: Sequence[int] | None = None) -> Shape:
    alignment, added = subset.without_empty_rows(), sum(constant_sites or ())
    if constant_sites:  # one of each has the patterns of millions
        alignment = alignment.with_constant_sites([min(count, 1) for count in constant_sites])
    masks, taxa = alignment.masks(), len(alignment.taxa)
    return Shape(
        taxa,
        subset.site_count + added,
        len(Patterns.of(masks).weights) if taxa else 0,
        alignment.alphabet.name,
        varies=taxa > 0 and not np.bitwise_and.reduce(masks, axis=0).all(),
        absent=sorted(set(subset.taxa) - set(alignment.taxa)),
        is_recoded=taxa > 0
        and any(recoded_columns(own).any() for _, own in alignment.by_alphabet()),
        variable_only=alignment.variable_only,
        constant_sites=added,
    )
