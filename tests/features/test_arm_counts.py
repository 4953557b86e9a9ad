from collections import Counter

import bioframe
import numpy as np
import pandas as pd
import pytest

from primarysite.features.arm_counts import CHECKS, NAMES, arm_counts
from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.genome.builds import chromosomes
from support import DATA, TP53, maf, needs_data, seg


def counts_of(*paths, resolution="arm"):
    with read_files(files_under(paths), ReadOptions()) as intake:
        intake.require_valid()
        samples = samples_of(intake)
        counts = arm_counts(samples, intake, resolution=resolution).drop(columns=list(CHECKS))
        return counts.set_axis([sample.sample_id for sample in samples])


def nonzero(row):
    return row[row > 0].to_dict()


def test_there_are_368_counts():
    assert len(set(NAMES)) == 368


def test_mutations_are_counted_by_type_and_arm(folder_of):
    rows = [
        "1 125000000 125000000 C T Silent",
        "1 125000001 125000001 C T Silent",
        "X 100 101 CC TT Missense_Mutation",
        "X 200 202 CCC TTT Missense_Mutation",
        "2 100 100 C - Frame_Shift_Del",
        "2 200 201 - C Frame_Shift_Ins",
        "Y 100 100 C T Silent",
        "3 100 100 C T Intron",
    ]
    counts = counts_of(folder_of({"a.maf": maf(*(f"A GRCh37 {row} _ _" for row in rows))})).loc["A"]
    assert nonzero(counts) == {"1p_SNP": 1, "1q_SNP": 1, "Xp_ONP": 2, "2p_DEL": 1, "2p_INS": 1}
    assert counts.filter(like="gain").isna().all()


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (-0.3, "deletion"),
        (-0.29, "shallow_deletion"),
        (-0.1, "shallow_deletion"),
        (0.1, None),
        (0.3, "gain"),
        (0.31, "amplification"),
    ],
)
def test_a_segment_across_the_centromere_counts_in_both_arms(folder_of, value, expected):
    counts = counts_of(folder_of({"a.hg19.seg": seg(f"A 7 1 150000000 9 {value}")})).loc["A"]
    assert nonzero(counts) == ({f"7p_{expected}": 1, f"7q_{expected}": 1} if expected else {})


def test_each_build_has_its_own_centromeres(folder_of):
    files = {
        "a.hg19.seg": seg("A 1 124000000 124000009 9 1"),
        "b.hg38.seg": seg("B 1 124000000 124000009 9 1"),
    }
    assert counts_of(folder_of(files)).idxmax(axis=1).tolist() == ["1p_amplification", "1q_amplification"]


@pytest.mark.parametrize("build", ["hg19", "hg38"])
def test_lengths_agree_with_bioframe(build):
    lengths = bioframe.assembly_info(build).chromsizes
    assert all(
        own.length == lengths[f"chr{name}"] for name, own in chromosomes(build).items() if name != "MT"
    )


@needs_data
@pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
def test_real_counts_agree_with_bioframes_overlaps():
    calls, segments = DATA / "tcga/mutations/CHOL.maf.gz", DATA / "tcga/segments/CHOL.hg19.seg.gz"
    bands = pd.read_csv(f"{bioframe.__path__[0]}/io/data/hg19.cytoband.tsv", sep="\t").dropna()
    arms = bands.groupby([bands.chrom.str[3:], bands.band.str[0].rename("arm")]).agg(
        {"start": "min", "end": "max"}
    )
    arms = arms.reset_index().query("chrom != 'Y'").astype({"chrom": object})
    m, s = (pd.read_csv(path, sep="\t", dtype={"Chromosome": object}) for path in (calls, segments))
    levels = ["deletion", "shallow_deletion", "neutral", "gain", "amplification"]
    events = {
        "id": [*m.Tumor_Sample_Barcode.str[:15], *s.Sample.str[:15]],
        "chrom": pd.Series([*m.Chromosome, *s.Chromosome.replace("23", "X")], dtype=object),
        "start": np.r_[m.Start_Position, s.Start] - 1,
        "end": np.r_[m.Start_Position, s.End],
        "what": [
            *m.Variant_Type.replace(["DNP", "TNP"], "ONP"),
            *pd.cut(s.Segment_Mean, [-99, -0.3, -0.1, 0.1, 0.3, 99], labels=levels),
        ],
    }
    hits = bioframe.overlap(pd.DataFrame(events), arms, how="inner").query("what != 'neutral'")
    expected = Counter(zip(hits.id, hits.chrom + hits.arm_ + "_" + hits.what, strict=True))
    assert nonzero(counts_of(calls, segments).stack()) == expected


def test_a_segment_counts_in_every_band_that_it_touches(folder_of):
    files = {
        "a.hg19.seg": seg(
            "A 1 28000000 34600001 9 1", "A 1 34600002 34600009 9 1", "A X 155000000 155270560 9 -1"
        ),
        "b.hg38.seg": seg("B 1 28000000 28000009 9 1"),
        "a.maf": maf(f"A {TP53}"),
    }
    counts = counts_of(folder_of(files), resolution="cytoband")
    gains = {"1p36_amplification": 1, "1p35_amplification": 1, "1p34_amplification": 2}
    assert nonzero(counts.loc["A"]) == gains | {"Xq28_deletion": 1, "17p13_SNP": 1}
    assert nonzero(counts.loc["B"]) == {"1p35_amplification": 1}
