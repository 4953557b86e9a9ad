"""Parts of the ensemble that say how far to trust a call, on inputs small enough to check by eye."""

import numpy as np

from primarysite.learning.calibration import Calibration
from primarysite.recipes.contract import TrackRecord
from primarysite.recipes.ensemble_parts.malignancy import Malignancy, marker_signs
from primarysite.recipes.ensemble_parts.track_record import Tallies, tally

RISING = ["MKI67", "TOP2A", "BIRC5", "UBE2C", "CCNB1", "CDC20"]
FALLING = ["ADH1B", "DPT", "FHL1", "GPX3"]


def test_markers_are_known_as_precursors_and_as_mature_mirnas():
    names = ["hsa-mir-21", "hsa-miR-21-5p", "hsa-mir-133a-1", "hsa-mir-211", "hsa-mir-1-2", "MKI67", "ACTB"]
    assert marker_signs(names).tolist() == [1, 1, -1, 0, -1, 1, 0]


def test_tissue_is_judged_against_the_type_that_it_is_called():
    names, labels = RISING + FALLING, np.repeat([0, 1], 200)
    signs = marker_signs(names)
    inputs = np.random.default_rng(0).normal(size=(400, 10)) + np.outer(labels * 3, signs)
    malignancy = Malignancy.learn(names, inputs, labels, 3)
    assert 0.02 < malignancy.looks_normal(inputs, labels).mean() < 0.08
    # As quiet as the first type's tumours, which is too quiet for the second. The third has no examples.
    assert malignancy.looks_normal(np.zeros((3, 10)), np.arange(3)).tolist() == [False, True, False]


def test_a_few_markers_judge_nothing():
    assert Malignancy.learn(RISING, np.zeros((20, 6)), np.zeros(20, int), 1) is None


def test_a_track_record_counts_the_calls_of_one_type_in_one_mix():
    opinion = np.array([[0.9, 0.1], [0.9, 0.1], [0.6, 0.4], [0.95, 0.05], [0.2, 0.8]])
    truth, calibration = np.array([0, 0, 0, 1, 0]), Calibration(confident_from=0.85)
    tallies = Tallies.of(
        {"mirna": tally(opinion, 1 - truth, calibration), "exome | sex": tally(opinion, truth, calibration)}
    )
    assert tallies.record("exome | sex", 0, ["A", "B"]) == TrackRecord(
        "an exome, sex", 4, {"A": 3, "B": 1}, {"A": 2, "B": 1}
    )
