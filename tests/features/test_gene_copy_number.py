import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from primarysite.features.gene_copy_number import gene_log2_ratios, gene_symbols
from primarysite.measurements import Assay, Kind

TP53 = range(7565097, 7590856 + 1)
near = st.integers(TP53.start - 5000, TP53.stop + 5000)


@given(st.lists(st.tuples(near, near, st.floats(-5, 5)), min_size=1, max_size=5))
def test_a_gene_has_the_mean_of_its_covered_bases(segments):
    segments = [("17", min(a, b), max(a, b), value) for a, b, value in segments] + [("1", 1, 2 * 10**8, 1.0)]
    rows = pa.table(list(zip(*segments, strict=True)), names=["chrom", "start_pos", "end_pos", "log2_ratio"])
    assay = Assay("A", Kind.SEGMENTS, "A", len(rows), "hg19")
    (found,) = gene_log2_ratios([assay], rows.append_column("assay", [[0] * len(rows)]))
    by_gene = dict(zip(gene_symbols("hg19"), found, strict=True))

    bases = [
        value
        for _, start, end, value in segments[:-1]
        for _ in range(max(start, TP53.start), min(end + 1, TP53.stop))
    ]
    np.testing.assert_allclose(by_gene["TP53"], np.mean(bases) if bases else np.nan, atol=1e-4)
    assert by_gene["NRAS"] == 1
    assert np.isnan(by_gene["KRAS"])
