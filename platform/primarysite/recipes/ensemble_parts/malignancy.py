"""Telling normal tissue from its own tumours without an example of it, by markers that most cancers share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from primarysite.features.arrays import Floats, Integers, Mask

_PROLIFERATION = """
    ANLN ASPM AURKA AURKB BIRC5 BUB1 BUB1B CCNA2 CCNB1 CCNB2 CDC20 CDC6 CDK1 CDKN2A CDKN3 CENPF CEP55 E2F1
    EZH2 FOXM1 KIF20A KIF2C MELK MKI67 MYBL2 NEK2 NUSAP1 PLK1 PTTG1 RRM2 TK1 TOP2A TPX2 TYMS UBE2C
"""
_TUMOUR_STROMA = "COL10A1 COL11A1 CTHRC1 ESM1 MMP11 MMP9 SPP1"
_RESTING_STROMA = """
    ABCA8 ADH1B C7 CFD CHRDL1 CLEC3B DES DPT FHL1 GPX3 GSN HBB ITM2A MAMDC2 MT1M MYOC OGN PDK4 PI16 SCARA5
    SFRP1 TCF21 TGFBR3 TNXB
"""
_ONCOMIRS = "18a 21 93 96 106b 130b 181b 182 183 196a 196b 210 301a 301b 425 455 671 1269 1269a 1301 1307"
_SUPPRESSOR_MIRS = "1 30a 99a 101 125b 133a 133b 139 143 144 145 195 204 218 378 378a 451 451a 486"
_SIGNS = {
    **dict.fromkeys(f"{_PROLIFERATION} {_TUMOUR_STROMA}".split(), 1),
    **dict.fromkeys(_RESTING_STROMA.split(), -1),
    **{f"mir-{number}": 1 for number in _ONCOMIRS.split()},
    **{f"mir-{number}": -1 for number in _SUPPRESSOR_MIRS.split()},
}
_MIRNA = re.compile(r"(?:hsa-)?(mir-\d+[a-z]?)(?:-\d)?(?:-[35]p)?", re.IGNORECASE)
_FEWEST_MARKERS, _FEWEST_SAMPLES = 10, 5
_SPREADS_BELOW = 1.65


def marker_signs(features: Sequence[str]) -> Floats:
    """1 for what rises in tumours, -1 for what falls, and 0 for the rest."""
    stems = (found[1].lower() if (found := _MIRNA.fullmatch(name)) else name for name in features)
    return np.array([_SIGNS.get(stem, 0) for stem in stems], dtype=np.float32)


@dataclass(frozen=True)
class Malignancy:
    signs: Floats
    least: Floats
    """About one in twenty of a type's tumours scores lower."""

    @classmethod
    def learn(cls, features: Sequence[str], inputs: Floats, labels: Integers, types: int) -> Self | None:
        signs = marker_signs(features)
        if np.count_nonzero(signs) < _FEWEST_MARKERS:
            return None
        scores, least = inputs @ signs, np.full(types, -np.inf, dtype=np.float32)
        for code in np.flatnonzero(np.bincount(labels) >= _FEWEST_SAMPLES):
            own = scores[labels == code]
            least[code] = own.mean() - _SPREADS_BELOW * own.std(ddof=1)
        return cls(signs, least)

    def looks_normal(self, inputs: Floats, called: Integers) -> Mask:
        return np.asarray((inputs * self.signs).sum(axis=1) < self.least[called])
