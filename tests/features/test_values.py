import numpy as np
import pyarrow as pa
import pytest

from primarysite.features.values import Values, value_columns
from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.measurements import Kind
from support import IDH1, maf, tsv

FILES = {
    "one.counts.tsv": tsv("gene A B", "EGFR 16777215 1", "KRAS 0 2", "TP53 7 1"),
    "two.tpm.tsv": tsv("gene D", "BRAF 600000", "KRAS 300000", "TP53 100000"),
    "three.maf": maf(f"C {IDH1}"),
}


@pytest.fixture
def table(folder_of):
    with read_files(files_under([folder_of(FILES)]), ReadOptions()) as intake:
        samples = sorted(samples_of(intake), key=lambda sample: sample.sample_id)
        return pa.table(
            value_columns(samples, Kind.MRNA, intake) | value_columns(samples, Kind.MIRNA, intake)
        )


def test_values_are_exact_and_keep_their_units(table):
    assert table["mrna_unit"].to_pylist() == ["counts", "counts", None, "tpm"]
    assert table["mirna"].null_count == 4
    frame = Values.of(table.take([3, 0]), Kind.MRNA).frame()
    assert list(frame) == ["BRAF", "EGFR", "KRAS", "TP53"]
    np.testing.assert_array_equal(frame, [[6e5, np.nan, 3e5, 1e5], [np.nan, 16777215, 0, 7]])


def test_values_align_to_a_models_features(table):
    values = Values.of(table.take([0, 1, 3]), Kind.MRNA, ["TP53", "MYC", "KRAS"])
    np.testing.assert_array_equal(values[1:].frame(), [[1, np.nan, 2], [1e5, np.nan, 3e5]])
    logs = values.on_log_scale()[[2]].frame()
    np.testing.assert_allclose(logs, np.log2([[250_001, np.nan, 750_001]]), rtol=1e-6)


def test_taking_rows_copies_no_values(table):
    def address(own):
        return own["mrna"].chunk(0).dictionary.buffers()[2].address

    assert address(table.take([3, 1]).take([0])) == address(table)


def test_values_survive_being_stored(table):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    again = pa.ipc.open_stream(sink.getvalue()).read_all()
    np.testing.assert_array_equal(Values.of(again.take([1]), Kind.MRNA), [[np.nan, 1, 2, 1]])
