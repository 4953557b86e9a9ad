"""Lists for the commands of sources and challengers, from the analysts' views."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, text

from primarysite.store.listings import Listing
from primarysite.store.tables.base import Json

SOURCES = Listing("source", {"source": str})
RULES = Listing("label_rule", {"rule": int})
CORRECTIONS = Listing("correction", {"id": int})
CHALLENGES = Listing("challenge", {"id": int})
CHALLENGE_CALLS = Listing("challenge_call", {"challenge_id": int, "dataset": str, "sample_id": str})
EVENTS = Listing("event", {"id": int})

_MOST_VALUES = 40


def unlabelled(connection: Connection, dataset: str) -> Json:
    """The tumours without a label, and the values of their characteristics, from which to write rules."""
    query = text("""SELECT sample_id, attributes FROM analytics.sample
                    WHERE dataset = :dataset AND cancer_type IS NULL AND is_tumour
                    ORDER BY sample_id COLLATE "C" """)
    samples = [dict(row) for row in connection.execute(query, {"dataset": dataset}).mappings()]
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in samples:
        for name, value in sample["attributes"].items():
            values[name][str(value)] += 1
    shared = {name: dict(own.most_common(_MOST_VALUES)) for name, own in sorted(values.items())}
    return {"dataset": dataset, "samples": samples, "characteristics": shared}
