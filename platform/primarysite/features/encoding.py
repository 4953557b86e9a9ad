"""Tumours as a network's inputs. Zero means nothing found, and flags say what was not looked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from primarysite.features.arrays import Floats, Mask
from primarysite.features.calls import CHANNELS, CODON_CHANGES, FIRST_INDEL, Effect
from primarysite.features.copy_number import BIN_ARMS, BIN_CHROMS, BINS, SHAPES
from primarysite.features.tumours import Scope, Tumours
from primarysite.features.vocabulary import Vocabulary

Blocks = dict[str, Floats]

TRUNCATED_GENES, DETAILED_GENES = 200, 100
MEASURED_ARMS, ARM_STARTS, _ARM_OF_BIN, _ARM_SIZES = np.unique_all(BIN_ARMS)
FLAT = 0.08
"""Below this spread a profile is mostly noise, and is not magnified further."""

_SAME_CHROMOSOME = np.diff(BIN_CHROMS) == 0
_BURDENS = np.log([3, 8, 20, 50, 120, 300, 800, 2000], dtype=np.float32)


def encode(tumours: Tumours, vocabulary: Vocabulary) -> Blocks:
    """The factors below bring the blocks to a like size, so that none drowns the others."""
    return _mutations(tumours, vocabulary) | _copy_number(tumours, vocabulary) | _spectrum(tumours)


def substitutions(tumours: Tumours, annotated: Mask | bool = True) -> Blocks:
    """What sorts of calls a tumour has, whatever genes they hit."""
    calls, rows = tumours.calls, len(tumours)
    channels = counts(calls.row, calls.channel, (rows, len(CHANNELS)))
    # Outside exons, indels and doublets occur at other rates.
    channels[:, FIRST_INDEL:] *= annotated
    codons = counts(calls.row, calls.codon_change, (rows, len(CODON_CHANGES))) * annotated
    return {
        "channels": 4 * _shares(channels, 3),
        "channel_counts": np.asarray(np.log1p(channels) * annotated / 2),
        "codon_changes": 3 * _shares(codons, 10),
    }


def stacked(blocks: Blocks) -> Floats:
    return np.concatenate(list(blocks.values()), axis=1, dtype=np.float32)


def counts(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Floats:
    """Columns outside the shape are not counted."""
    width = shape[1] + 2
    cells = rows * width + np.minimum(columns, np.int32(shape[1])) + 1
    return np.bincount(cells, minlength=shape[0] * width).reshape(shape[0], width)[:, 1:-1].astype(np.float32)


def territory(tumours: Tumours, vocabulary: Vocabulary) -> NDArray[np.float64]:
    """The share of an exome's calls that would fall in each tumour's covered genes."""
    return np.asarray((tumours.covered * np.array(vocabulary.shares)).sum(axis=1, keepdims=True))


def spread(bins: Floats) -> Floats:
    """The size of a profile's changes, which follows the tumour's purity."""
    return np.asarray(np.sqrt(np.square(np.clip(np.nan_to_num(bins), -1, 1)).mean(axis=1, keepdims=True)))


def _arm_means(bins: Floats) -> Floats:
    # Not a matrix product, whose rounding would depend on the other rows.
    return np.asarray(np.add.reduceat(bins, ARM_STARTS, axis=1) / _ARM_SIZES.astype(np.float32))


def _bumps(values: Floats, centres: NDArray[Any]) -> Floats:
    """One number spread over several inputs, each nearest to one centre."""
    return np.asarray(np.maximum(0, 1 - np.abs(values - centres) / np.gradient(centres)), dtype=np.float32)


def _shares(tally: Floats, doubt: float) -> Floats:
    """Square roots even out the noise of counts; `doubt` shrinks the shares of a few calls."""
    return np.asarray(np.sqrt(tally / (tally.sum(axis=1, keepdims=True) + doubt)))


def _mutations(tumours: Tumours, vocabulary: Vocabulary) -> Blocks:
    calls, rows, genes = tumours.calls, len(tumours), len(vocabulary.genes)
    exome, panel = ((tumours.scope == scope)[:, None] for scope in (Scope.EXOME, Scope.PANEL))
    annotated = exome | panel
    found = counts(calls.row, calls.effect, (rows, len(Effect)))[:, 1:].sum(axis=1, keepdims=True)
    sequenced = np.where(panel, territory(tumours, vocabulary), 1)
    burden = (found / np.maximum(sequenced, 1e-3)).astype(np.float32)
    # The more mutations a tumour has, the less any one of them says.
    weight = annotated / np.sqrt(1 + burden / 1000)
    named = calls.take((calls.gene >= 0) & (calls.effect != Effect.SILENT))

    def present(columns: NDArray[Any], width: int, among: Mask | bool = True) -> Floats:
        block = np.zeros((rows, width), dtype=np.float32)
        hit = among & (columns >= 0) & (columns < width)
        block[named.row[hit], columns[hit]] = 1.2 * weight[named.row[hit], 0]
        return block

    truncated, detailed = min(genes, TRUNCATED_GENES), min(genes, DETAILED_GENES)
    log_burden = np.clip(np.log1p(burden), _BURDENS[0], _BURDENS[-1])
    panel_burden = _bumps(np.log1p(np.minimum(found, 60)), np.log1p([0, 1, 2, 4, 8, 16, 32, 60]))
    flags = [
        exome,
        panel,
        (tumours.scope == Scope.UNANNOTATED)[:, None],
        panel * np.log(sequenced * 20 + 0.01) / 2,
    ]
    return {
        "genes": present(named.gene, genes),
        "truncated": present(named.gene, truncated, named.effect == Effect.TRUNCATING),
        "in_frame": present(named.gene, detailed, named.effect == Effect.IN_FRAME),
        "hot_genes": present(named.gene, detailed, named.hotspot >= 0),
        "hit_twice": (counts(named.row, named.gene, (rows, detailed)) > 1) * weight,
        "hotspots": present(named.hotspot, len(vocabulary.hotspots)),
        "alleles": present(named.allele, len(vocabulary.alleles)),
        "unsequenced": (panel & ~tumours.covered[:, :detailed]) * np.float32(0.3),
        **substitutions(tumours, annotated),
        "landscape": 3 * np.tanh(tumours.landscape) * exome,
        "burden": np.hstack([exome * _bumps(log_burden, _BURDENS), panel * panel_burden]),
        "scope": np.hstack(flags, dtype=np.float32),
    }


def _copy_number(tumours: Tumours, vocabulary: Vocabulary) -> Blocks:
    measured = tumours.has_profile[:, None]
    size = spread(tumours.bins)
    scale = 1.5 * np.maximum(size, FLAT) ** 0.7 * 0.2**0.3
    bins = np.nan_to_num(tumours.bins)
    relative = np.tanh(bins / scale)
    arms = _arm_means(relative)
    own_arm = _ARM_OF_BIN[vocabulary.focal_bins]
    focal = np.nan_to_num(tumours.focal - _arm_means(bins)[:, own_arm])
    steps = np.abs(np.diff(relative, axis=1))[:, _SAME_CHROMOSOME]
    summary = [
        _bumps(np.log(np.clip(size, 0.03, 0.5)), np.log([0.03, 0.06, 0.12, 0.2, 0.32, 0.5])),
        *(
            3 * np.sqrt((changed).mean(axis=1, keepdims=True))
            for changed in (relative > 0.3, relative < -0.3)
        ),
        *(np.log1p((steps > least).sum(axis=1, keepdims=True)) / 2 for least in (0.15, 0.4, 0.8)),
        3 * np.sqrt(np.abs(relative - arms.take(_ARM_OF_BIN, axis=1)).mean(axis=1, keepdims=True)),
        np.isnan(tumours.bins[:, BINS - 1 :]),
        measured,
    ]
    detail = np.nan_to_num(tumours.detail)
    return {
        "bins": 0.8 * relative,
        "arms": arms,
        "focal": np.clip(np.sign(focal) * np.maximum(np.abs(focal) / scale - 0.5, 0) / 1.5, -2, 2),
        "instability": np.hstack(summary, dtype=np.float32) * measured,
        "shapes": np.hstack([0.5 * detail[:, :SHAPES], tumours.has_detail[:, None]], dtype=np.float32),
        "peaks": np.tanh(detail[:, SHAPES:] / scale),
    }


def _spectrum(tumours: Tumours) -> Blocks:
    tally = np.nan_to_num(tumours.spectrum)
    shares = 5 * _shares(tally, 10)
    return {"spectrum": np.hstack([shares, tumours.has_spectrum[:, None]], dtype=np.float32)}
