"""The samples of a set of files, as a dataset holding only those files would show them."""

from collections import defaultdict
from dataclasses import replace

from primarysite.formats.intake import Intake
from primarysite.genome.facts import Namespace, facts_of, panel_of, with_patient_facts
from primarysite.measurements import Assay, Kind, Sample, chosen_assays


def samples_of(intake: Intake, namespace: Namespace | None = None) -> list[Sample]:
    namespace = namespace or Namespace("input")
    stated = with_patient_facts(intake.samples, intake.patients, namespace)
    assays: dict[str, dict[Kind, Assay]] = defaultdict(dict)
    for assay in chosen_assays(intake.assays):
        panel = panel_of(stated[assay.sample_id], assay.panel) if assay.kind == Kind.MUTATIONS else None
        genes = intake.panels.get(panel or "")
        assays[assay.sample_id][assay.kind] = replace(assay, panel=panel, panel_genes=genes)
    facts = {sample_id: facts_of(sample_id, stated[sample_id], namespace) for sample_id in sorted(stated)}
    return [
        Sample(
            name,
            own.patient_key,
            assays[name],
            is_tumour=own.is_tumour,
            sex=own.sex,
            label=own.cancer_type,
            sample_key=own.sample_key,
            biopsy_site=own.attributes.get("biopsy_site"),
            histology=own.attributes.get("histology"),
        )
        for name, own in facts.items()
    ]
