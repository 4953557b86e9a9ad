import numpy as np
import pytest

from primarysite.features.values import Profiles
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
def profiles(folder_of):
    with read_files(files_under([folder_of(FILES)]), ReadOptions()) as intake:
        yield Profiles.of(samples_of(intake), Kind.MRNA, intake)


def test_values_are_exact_and_keep_their_units(profiles):
    assert [assay and assay.unit for assay in profiles.assays] == ["counts", "counts", None, "tpm"]
    frame = profiles.take([3, 0]).frame()
    assert list(frame) == ["BRAF", "EGFR", "KRAS", "TP53"]
    np.testing.assert_array_equal(frame, [[6e5, np.nan, 3e5, 1e5], [np.nan, 16777215, 0, 7]])


def test_values_align_to_a_models_features(profiles):
    frame = profiles.take([1, 3]).frame(["TP53", "MYC", "KRAS"])
    np.testing.assert_array_equal(frame, [[1, np.nan, 2], [1e5, np.nan, 3e5]])


def test_a_sample_without_the_kind_is_not_silently_left_out(profiles):
    with pytest.raises(ValueError, match="have mrna"):
        profiles.frame()
