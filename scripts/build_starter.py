"""Rebuild the starter model: the recipe `ensemble`, with its defaults, on all of TCGA's DNA.

python scripts/build_starter.py ../shared/data/tcga
"""

import sys
from pathlib import Path

from primarysite.formats.intake import read_files
from primarysite.formats.options import ReadOptions
from primarysite.formats.paths import files_under
from primarysite.formats.samples import samples_of
from primarysite.measurements import no_progress
from primarysite.models.train import train
from primarysite.recipes import ensemble

OUTPUT = Path(__file__).parents[1] / "platform/primarysite/models/data/starter.bundle"
INPUTS = ("samples.tsv", "mutations", "segments", "sbs96.tsv.gz")

if __name__ == "__main__":
    with read_files(files_under([Path(sys.argv[1]) / name for name in INPUTS]), ReadOptions()) as intake:
        intake.require_valid()
        tumours = [sample for sample in samples_of(intake) if sample.is_tumour and sample.label]
        features = ensemble.features(tumours, intake, no_progress)
    trained = train("starter", "ensemble", ensemble.Settings(test_fraction=0), tumours, features)
    OUTPUT.parent.mkdir(exist_ok=True)
    OUTPUT.write_bytes(trained.bundle.to_bytes())
    print(f"{len(trained.parts['train']):,} tumours, {OUTPUT.stat().st_size / 1e6:.1f} MB")
