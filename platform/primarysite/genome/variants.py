"""The MAF specification's words for variants, and other producers' words for the same."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# From the most severe to the least, so that a list of consequences has one class.
_TERMS = {
    "Splice_Site": "splice_acceptor_variant splice_donor_variant transcript_ablation exon_loss_variant "
    "essential_splice splice splicing",
    "Nonsense_Mutation": "stop_gained nonsense stopgain",
    "Frame_Shift_Del": "frameshift_deletion",
    "Frame_Shift_Ins": "frameshift_insertion",
    "Frame_Shift": "frameshift_variant frameshift",
    "Nonstop_Mutation": "stop_lost nonstop stoploss",
    "Translation_Start_Site": "start_lost initiator_codon_variant start_codon_snp "
    "start_codon_del start_codon_ins",
    "In_Frame_Ins": "inframe_insertion disruptive_inframe_insertion conservative_inframe_insertion "
    "nonframeshift_insertion",
    "In_Frame_Del": "inframe_deletion disruptive_inframe_deletion conservative_inframe_deletion "
    "nonframeshift_deletion",
    "Missense_Mutation": "missense_variant missense nonsynonymous_snv protein_altering_variant "
    "coding_sequence_variant rare_amino_acid_variant",
    "Silent": "synonymous_variant synonymous synonymous_snv stop_retained_variant start_retained_variant "
    "incomplete_terminal_codon_variant",
    "Splice_Region": "splice_region_variant splice_donor_5th_base_variant splice_donor_region_variant "
    "splice_polypyrimidine_tract_variant",
    "5'UTR": "5_prime_utr_variant 5_prime_utr_premature_start_codon_gain_variant",
    "3'UTR": "3_prime_utr_variant",
    "RNA": "non_coding_transcript_exon_variant mature_mirna_variant exon_variant "
    "non_coding_exon_variant lincrna",
    "Intron": "intron_variant intragenic_variant nmd_transcript_variant non_coding_transcript_variant",
    "5'Flank": "upstream_gene_variant",
    "3'Flank": "downstream_gene_variant",
    "IGR": "intergenic_variant intergenic_region regulatory_region_variant tf_binding_site_variant",
    "Targeted_Region": "",
}
CLASSES = tuple(_TERMS)
CODING = CLASSES[: CLASSES.index("Silent") + 1]
NON_CODING = CLASSES[len(CODING) :]

_SEVERITY = {
    term: rank for rank, (name, terms) in enumerate(_TERMS.items()) for term in [name.lower(), *terms.split()]
}


def severity(consequences: str) -> int:
    """The position in `CLASSES` of the worst term; past its end if none is known."""
    terms = re.split(r"\s*[,;&]\s*", consequences.strip().lower())
    return min(_SEVERITY.get(term.replace(" ", "_"), len(CLASSES)) for term in terms)


@cache
def variant_class(consequences: str) -> str:
    """A MAF class, from one in any letter case or from Sequence Ontology terms. Other words are kept."""
    rank = severity(consequences)
    return CLASSES[rank] if rank < len(CLASSES) else consequences


def allele_lengths(alleles: pa.Array | pa.ChunkedArray) -> NDArray[np.int32]:
    """0 for a MAF's `-`, and -1 where the allele is missing."""
    return np.asarray(pc.if_else(pc.equal(alleles, "-"), 0, pc.binary_length(alleles)).fill_null(-1))


_AMINO_ACIDS = dict(
    zip(
        "Ala Arg Asn Asp Cys Gln Glu Gly His Ile Leu Lys Met Phe Pro Ser Thr Trp Tyr Val Sec Xaa Ter".split(),  # noqa: SIM905
        "ARNDCQEGHILKMFPSTWYVUX*",
        strict=True,
    )
)
THREE_LETTER_CODES = "|".join(_AMINO_ACIDS)


def short_protein_change(change: str) -> str:
    """`p.R132H`, also from `R132H` and `ENSP00000260985.2:p.Arg132His`."""
    bare = change.rpartition(":")[2].replace("%3D", "=").removeprefix("p.").strip("()")
    return "p." + re.sub(THREE_LETTER_CODES, lambda code: _AMINO_ACIDS[code[0]], bare)
