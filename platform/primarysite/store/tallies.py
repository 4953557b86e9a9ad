"""Counting each release's mutations once, so that the views need not in every query."""

from sqlalchemy import Connection, text

_NEXT = """
    SELECT dataset_id FROM store.release r
    WHERE NOT EXISTS (
        SELECT FROM store.job WHERE state IN ('queued', 'running') AND r.dataset_id = ANY (dataset_ids)
    ) OR created_at < now() - interval '5 minutes'
    GROUP BY dataset_id
    HAVING max(number) > coalesce((SELECT release FROM store.tally t WHERE t.dataset_id = r.dataset_id), 0)
    LIMIT 1
"""
# One statement, so that the number and the counts are of the same release.
_COUNT = """
    WITH noted AS (
        INSERT INTO store.tally SELECT :dataset, (store.shown_releases())[:dataset]
        ON CONFLICT (dataset_id) DO UPDATE SET release = excluded.release
    )
    INSERT INTO store.tally_gene
    SELECT gene, dataset_id, array_agg(cancer_type), array_agg(mutated), array_agg(profiled)
    FROM view_parts.counted_frequency WHERE dataset_id = :dataset GROUP BY gene, dataset_id
"""
_COUNT_ASSAYS = """
    INSERT INTO store.tally_assay
    SELECT assay_id, d.id, nonsynonymous
    FROM analytics.mutation_burden JOIN store.dataset d ON d.name = dataset
    WHERE d.id = :dataset ON CONFLICT DO NOTHING
"""


def count_next(connection: Connection) -> bool:
    """For a dataset whose tally is behind; a busy one's can wait a while. False if there is none."""
    if (dataset := connection.scalar(text(_NEXT))) is None:
        return False
    # Not while an erasure, which would leave it wrong, is yet to commit.
    connection.execute(text("LOCK store.tally IN SHARE ROW EXCLUSIVE MODE"))
    connection.execute(text("DELETE FROM store.tally_gene WHERE dataset_id = :dataset"), {"dataset": dataset})
    for statement in (_COUNT, _COUNT_ASSAYS, "ANALYZE store.tally, store.tally_gene, store.tally_assay"):
        connection.execute(text(statement), {"dataset": dataset})
    return True
