"""Why a call was made, in a biologist's words. Weights are first-order: each input times its slope."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from primarysite.features.arrays import Floats
from primarysite.features.calls import CHANNELS, Effect
from primarysite.features.dna import CONTEXTS
from primarysite.features.encoding import ARM_STARTS, MEASURED_ARMS, Blocks, counts, encode
from primarysite.features.tumours import Scope, Tumours
from primarysite.features.vocabulary import Vocabulary
from primarysite.genome.arms import ARMS
from primarysite.learning.calibration import Probabilities
from primarysite.learning.committee import Answer
from primarysite.measurements import Kind
from primarysite.recipes.contract import Evidence
from primarysite.recipes.ensemble_parts.dna_model import DnaModel
from primarysite.recipes.ensemble_parts.matrix_model import MatrixModel
from primarysite.wording import count

_MOST_FOR, _MOST_AGAINST = 8, 4
_FAINTEST = 0.02
_CLEAR_CHANGE = 0.25
_EMPTY_ARMS = ("13p", "14p", "15p", "21p", "22p")
"""No platform measures them. Their bins only repeat the start of q."""

Findings = Iterator[tuple[str, float]]


def contrast_of(probabilities: Probabilities) -> Probabilities:
    """The call against its rivals, each as likely as it is."""
    is_call = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
    rivals = probabilities * ~is_call
    return np.asarray(is_call - rivals / np.maximum(rivals.sum(axis=1, keepdims=True), 1e-300))


def strongest(evidence: Sequence[Evidence]) -> list[Evidence]:
    ranked = sorted(evidence, key=lambda own: (-own.weight, own.finding))
    in_favour = [own for own in ranked if own.weight >= _FAINTEST]
    return in_favour[:_MOST_FOR] + [own for own in ranked if own.weight <= -_FAINTEST][-_MOST_AGAINST:]


def matrix_evidence(model: MatrixModel, answer: Answer, contrast: Probabilities) -> list[list[Evidence]]:
    weights = answer.contributions(contrast * model.known) / model.temperature
    kind, names = model.scaling.kind, model.scaling.features
    words = ("unmethylated", "methylated") if kind == Kind.METHYLATION else ("low", "high")
    ends = np.argsort(weights, axis=1)[:, [at for at in range(len(names)) if not 2 <= at < len(names) - 5]]
    return [
        [
            Evidence(kind, f"{names[at]} {words[int(own[at] > 0)]}", round(float(weight[at]), 3))
            for at in chosen
        ]
        for own, weight, chosen in zip(answer.inputs, weights, ends, strict=True)
    ]


def dna_evidence(
    model: DnaModel,
    tumours: Tumours,
    answers: Sequence[Answer],
    lists: pa.ListArray,
    profile_kinds: Sequence[Kind],
    contrast: Probabilities,
) -> list[list[Evidence]]:
    vocabulary = model.vocabulary
    inputs = encode(tumours, vocabulary)
    edges = np.cumsum([block.shape[1] for block in inputs.values()])[:-1]
    parts = np.split(model.contributions(tumours, answers, contrast), edges, axis=1)
    weights = dict(zip(inputs, parts, strict=True))
    by_gene, names = _by_gene(weights, vocabulary), _mutation_names(lists, vocabulary)
    channels = counts(tumours.calls.row, tumours.calls.channel, (len(tumours), len(CHANNELS)))
    totals = np.bincount(tumours.calls.row, minlength=len(tumours))
    by_arm = weights["arms"] + np.add.reduceat(weights["bins"], ARM_STARTS, axis=1)
    has_profile, has_spectrum = tumours.has_profile, tumours.has_spectrum

    sums = {name: block.sum(axis=1).tolist() for name, block in weights.items()}
    altered = np.mean(np.abs(np.nan_to_num(tumours.bins)) > 0.1, axis=1)

    def total(row: int, *blocks: str) -> float:
        return float(sum(sums[name][row] for name in blocks))

    def of_calls(row: int) -> Findings:
        for gene in np.flatnonzero(inputs["genes"][row]).tolist():
            yield names[row][vocabulary.genes[gene]], by_gene[row, gene]
        if channels[row].any():
            spectrum = _leading(CHANNELS, channels[row])
            yield f"mutations are {spectrum}", total(row, "channels", "codon_changes")
        if tumours.scope[row] != Scope.UNANNOTATED:
            yield count(int(totals[row]), "coding mutation"), total(row, "burden", "channel_counts")
            yield "the genes and regions where passenger mutations lie", total(row, "landscape")

    def of_profile(row: int) -> Findings:
        yield from _arms(inputs["arms"][row], by_arm[row])
        yield from _focal(inputs["focal"][row], weights["focal"][row], vocabulary)
        yield f"{altered[row]:.0%} of the genome gained or lost", total(row, "instability")
        yield "the number, size and place of small segments", total(row, "shapes", "peaks")

    def of_spectrum(row: int) -> Findings:
        yield f"trinucleotides are {_leading(CONTEXTS, tumours.spectrum[row])}", total(row, "spectrum")

    return [
        [
            Evidence(kind, finding, round(float(weight), 3))
            for kind, measured, findings in (
                (Kind.MUTATIONS, tumours.scope[row], of_calls),
                (profile_kinds[row], has_profile[row], of_profile),
                (Kind.SBS96, has_spectrum[row], of_spectrum),
            )
            if measured
            for finding, weight in findings(row)
        ]
        for row in range(len(tumours))
    ]


def _leading(names: Sequence[str], tally: Floats) -> str:
    first_two = np.argsort(-tally, kind="stable")[:2]
    return " and ".join(f"{tally[at] / tally.sum():.0%} {names[at]}" for at in first_two if tally[at])


def _by_gene(weights: Blocks, vocabulary: Vocabulary) -> Floats:
    total = weights["genes"].copy()
    for name in ("truncated", "in_frame", "hot_genes", "hit_twice"):
        total[:, : weights[name].shape[1]] += weights[name]
    np.add.at(total.T, vocabulary.hotspot_genes, weights["hotspots"].T)
    np.add.at(total.T, vocabulary.allele_genes, weights["alleles"].T)
    return total


def _mutation_names(lists: pa.ListArray, vocabulary: Vocabulary) -> list[dict[str, str]]:
    calls = lists.flatten()
    effects = np.asarray(calls.field("effect"))
    own = np.flatnonzero((vocabulary.genes_of(calls) >= 0) & (effects != Effect.SILENT))
    calls, rows = calls.take(own), np.asarray(lists.value_parent_indices())[own]
    names: list[dict[str, str]] = [{} for _ in range(len(lists))]
    genes, alleles = calls.field("gene").to_pylist(), vocabulary.alleles_of(calls).to_pylist()
    for row, gene, allele, effect in zip(rows, genes, alleles, effects[own], strict=True):
        change = allele.partition(" ")[2] if allele else Effect(effect).name.lower().replace("_", "-")
        earlier = names[row].get(gene)
        names[row][gene] = f"{earlier}, {change}" if earlier else f"{gene} {change}"
    return names


def _arms(levels: Floats, weights: Floats) -> Findings:
    changed = {
        (ARMS[arm], "gain" if level > 0 else "loss"): float(weight)
        for arm, level, weight in zip(MEASURED_ARMS, levels, weights, strict=True)
        if abs(level) > _CLEAR_CHANGE
    }
    if {("1p", "loss"), ("19q", "loss")} <= changed.keys() and not {
        ("1q", "loss"),
        ("19p", "loss"),
    } & changed.keys():
        yield "1p and 19q loss", changed.pop(("1p", "loss")) + changed.pop(("19q", "loss"))
    for arm, change in [key for key in changed if key[0] in _EMPTY_ARMS]:
        weight = changed.pop((arm, change))
        if (arm[:-1] + "q", change) in changed:
            changed[arm[:-1] + "q", change] += weight
    while changed:
        (arm, change), weight = changed.popitem()
        if (arm[:-1] + "p", change) in changed:
            yield f"chromosome {arm[:-1]} {change}", weight + changed.pop((arm[:-1] + "p", change))
        else:
            yield f"{arm} {change}", weight


def _focal(levels: Floats, weights: Floats, vocabulary: Vocabulary) -> Findings:
    """Neighbours that changed together are one event."""
    events: dict[tuple[int, bool], list[int]] = defaultdict(list)
    for column in np.flatnonzero(np.abs(levels) > _CLEAR_CHANGE).tolist():
        events[vocabulary.focal_bins[column], levels[column] > 0].append(column)
    for (_, gained), columns in events.items():
        names = "/".join(vocabulary.focal_genes[column] for column in columns[:3])
        deep = np.abs(levels[columns]).max() > 1
        words = ("focal gain", "amplification") if gained else ("focal loss", "deletion")
        yield f"{names} {words[int(deep)]}", float(weights[columns].sum())
