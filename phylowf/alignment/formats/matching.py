"""Match characters, which stand for the first sequence's symbol."""

from phylowf.alignment.alignment import Record


def with_matches_expanded(records: list[Record], match: str) -> list[Record]:
    def expanded(sequence: str) -> str:
        first = records[0][1]
        if match not in sequence or len(sequence) != len(first):
            return sequence
        return "".join(a if b == match else b for a, b in zip(first, sequence, strict=True))

    return [(name, expanded(sequence)) for name, sequence in records]
