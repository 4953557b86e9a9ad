-- The analysts' contract. A role that cannot log in owns every view, so the policies apply beneath them.

CREATE SCHEMA analytics AUTHORIZATION @views;
CREATE SCHEMA view_parts AUTHORIZATION @views;
SET LOCAL ROLE @views;

COMMENT ON SCHEMA analytics IS
'Each dataset''s current release and chosen replicates. SET primarysite.release = ''tcga@3'' or primarysite.as_of = ''2026-01-31'' shows earlier ones.';
COMMENT ON SCHEMA view_parts IS 'What the views of schema analytics share. Analysts cannot read it.';
GRANT USAGE ON SCHEMA analytics TO @analyst;
ALTER DEFAULT PRIVILEGES IN SCHEMA analytics GRANT SELECT ON TABLES TO @analyst;

-- The planner expects half the rows to pass a coalesce, but only a ninth to pass a bare BETWEEN.
CREATE VIEW view_parts.shown_sample AS
SELECT d.name AS dataset, f.*
FROM store.sample_fact f JOIN store.dataset d ON d.id = f.dataset_id
WHERE coalesce((SELECT store.shown_releases())[f.dataset_id]
               BETWEEN f.since_release AND coalesce(f.until_release - 1, 2147483647), false);

CREATE VIEW view_parts.shown_assay AS
SELECT d.name AS dataset, r.*
FROM store.release_assay r JOIN store.dataset d ON d.id = r.dataset_id
WHERE coalesce((SELECT store.shown_releases())[r.dataset_id]
               BETWEEN r.since_release AND coalesce(r.until_release - 1, 2147483647), false);

CREATE VIEW analytics.release AS
SELECT d.name AS dataset, r.number AS release, r.created_at,
       r.number = (SELECT max(number) FROM store.release WHERE dataset_id = d.id) AS is_current,
       r.gene_reference, r.changes, r.job_id
FROM store.release r JOIN store.dataset d ON d.id = r.dataset_id;
COMMENT ON VIEW analytics.release IS 'Every release of every dataset.';
COMMENT ON COLUMN analytics.release.changes IS 'Samples and assays added, removed and changed.';

CREATE VIEW analytics.sample AS
SELECT dataset, sample_id, patient_id, patient_key, cancer_type, sample_type, is_tumour, sex, age, attributes,
       sample_key
FROM view_parts.shown_sample;
COMMENT ON VIEW analytics.sample IS 'One row a sample and dataset.';
COMMENT ON COLUMN analytics.sample.patient_key IS 'Equal in all datasets that hold this patient.';
COMMENT ON COLUMN analytics.sample.sample_key IS 'Equal in all datasets that hold this sample.';
COMMENT ON COLUMN analytics.sample.cancer_type IS 'The recorded diagnosis, also for a normal sample; never a model''s call.';
COMMENT ON COLUMN analytics.sample.is_tumour IS 'False for normal tissue and controls.';
COMMENT ON COLUMN analytics.sample.age IS 'In years.';
COMMENT ON COLUMN analytics.sample.attributes IS 'The sample sheets'' other columns, as text.';

CREATE VIEW analytics.patient AS
SELECT DISTINCT ON (patient_key) patient_key, patient_id, survival_days, survival_event
FROM view_parts.shown_sample
ORDER BY patient_key, survival_days DESC NULLS LAST, survival_event DESC NULLS LAST, dataset;
COMMENT ON VIEW analytics.patient IS 'One row a patient, with the longest follow-up that any dataset gives.';
COMMENT ON COLUMN analytics.patient.survival_event IS 'True if the patient died at survival_days, false if censored.';

CREATE VIEW analytics.replicate AS
SELECT s.dataset, s.sample_id, s.kind, s.panel, a.aliquot, a.build, a.unit, a.platform, a.size, a.source_file,
       s.assay_id, s.is_chosen
FROM view_parts.shown_assay s JOIN store.assay a ON a.id = s.assay_id;
COMMENT ON VIEW analytics.replicate IS 'Every assay, chosen or not.';

CREATE VIEW analytics.assay AS
SELECT dataset, sample_id, kind, panel, aliquot, build, unit, platform, size, source_file, assay_id
FROM analytics.replicate WHERE is_chosen;
COMMENT ON VIEW analytics.assay IS 'What was measured: one row a sample and kind. No row means not assayed.';
COMMENT ON COLUMN analytics.assay.panel IS 'For mutations, the gene panel; NULL for an exome or genome.';
COMMENT ON COLUMN analytics.assay.size IS 'Calls, segments or features. 0 means assayed, with nothing found.';

CREATE FUNCTION view_parts.is_nonsynonymous(variant_class text) RETURNS boolean IMMUTABLE PARALLEL SAFE
RETURN variant_class IN (
    'Missense_Mutation', 'Nonsense_Mutation', 'Nonstop_Mutation', 'Splice_Site', 'Translation_Start_Site',
    'Frame_Shift_Del', 'Frame_Shift_Ins', 'In_Frame_Del', 'In_Frame_Ins'
);

CREATE VIEW analytics.mutation AS
SELECT a.dataset, a.sample_id, a.build, m.chrom, m.start_pos, m.end_pos, m.ref, m.alt,
       m.gene, m.protein_change, m.variant_class,
       view_parts.is_nonsynonymous(m.variant_class) AS is_nonsynonymous,
       m.vaf, m.depth, m.variant_type
FROM analytics.assay a JOIN store.mutation m ON m.assay_id = a.assay_id
WHERE a.kind = 'mutations';
COMMENT ON VIEW analytics.mutation IS 'Somatic calls. Positions are 1-based and closed; alleles are as in a MAF.';
COMMENT ON COLUMN analytics.mutation.gene IS 'The current HGNC symbol; as written where no one gene fits.';
COMMENT ON COLUMN analytics.mutation.is_nonsynonymous IS 'Changes the protein or a splice site; NULL if not annotated.';

CREATE VIEW analytics.segment AS
SELECT a.dataset, a.sample_id, a.build, s.chrom, s.start_pos, s.end_pos, s.log2_ratio, s.probes
FROM analytics.assay a JOIN store.segment s ON s.assay_id = a.assay_id
WHERE a.kind = 'segments';
COMMENT ON VIEW analytics.segment IS 'Copy-number segments. Positions are 1-based and closed.';

-- The float32 at a byte of a tile, by IEEE 754; NULL for NaN. It is exact, and the planner inlines it.
CREATE FUNCTION view_parts.real_at(cells bytea, at integer) RETURNS real IMMUTABLE PARALLEL SAFE
RETURN (
    -- The significand. Its leading 1 is implied unless the exponent is 0.
    ((get_byte(cells, at + 2) << 16) + (get_byte(cells, at + 1) << 8) + get_byte(cells, at)
     | CASE WHEN get_byte(cells, at + 3) & 127 = 0 THEN 0 ELSE 1 << 23 END)
    * 2::float8 ^ (greatest(1, ((get_byte(cells, at + 3) & 127) << 1) + (get_byte(cells, at + 2) >> 7)) - 150)
    -- The sign, unless the exponent is all ones.
    * CASE get_byte(cells, at + 3) WHEN 127 THEN CASE WHEN get_byte(cells, at + 2) < 128 THEN 1 END
                                   WHEN 255 THEN CASE WHEN get_byte(cells, at + 2) < 128 THEN -1 END
                                   ELSE 1 - (get_byte(cells, at + 3) >> 7) * 2 END
)::real;

-- A scalar subquery reads the one cell in place. A join would drag whole tiles through hash tables.
CREATE VIEW view_parts.shown_value AS
SELECT s.dataset, s.sample_id, s.kind, a.unit, f.feature,
       (SELECT view_parts.real_at(t.cells, f.place) FROM store.tile t WHERE t.assay_id = s.assay_id AND t.block = f.block) AS value
FROM view_parts.shown_assay s
JOIN store.assay a ON a.id = s.assay_id
JOIN store.layout_feature f ON f.layout_id = a.layout_id
WHERE s.is_chosen;

CREATE VIEW analytics.beta AS
SELECT dataset, sample_id, feature AS probe_id, value AS beta FROM view_parts.shown_value WHERE kind = 'methylation';
COMMENT ON VIEW analytics.beta IS 'Methylation, from 0 to 1. Filter on probe_id or sample_id: it has billions of rows.';
COMMENT ON COLUMN analytics.beta.beta IS 'NULL where the probe failed, or the file left it out.';

CREATE VIEW analytics.expression AS
SELECT dataset, sample_id, feature AS gene, value, kind, unit
FROM view_parts.shown_value WHERE kind IN ('mrna', 'lncrna', 'mirna');
COMMENT ON VIEW analytics.expression IS 'Expression of genes and miRNAs. Compare values only within one unit.';
COMMENT ON COLUMN analytics.expression.unit IS 'counts, tpm, fpkm, fpkm_uq, cpm, rsem and normalized are linear; or zscore, log2_ratio.';

CREATE VIEW analytics.gene_copy_number AS
SELECT dataset, sample_id, feature AS gene, value, kind, unit FROM view_parts.shown_value WHERE kind = 'gene_copy_number';
COMMENT ON VIEW analytics.gene_copy_number IS 'Copy number by gene. Compare values only within one unit.';
COMMENT ON COLUMN analytics.gene_copy_number.unit IS 'gistic (-2 to 2), absolute (copies), copy_change (copies - 2) or log2_ratio.';

CREATE VIEW analytics.sbs96 AS
SELECT dataset, sample_id, feature AS mutation_type, value AS mutations FROM view_parts.shown_value WHERE kind = 'sbs96';
COMMENT ON VIEW analytics.sbs96 IS 'Substitutions counted by their trinucleotide, such as A[C>T]G.';

CREATE VIEW analytics.gene AS
SELECT symbol AS gene, entrez_id, ensembl_ids, biotype, previous_symbols, aliases, chrom,
       hg19_start, hg19_end, hg38_start, hg38_end
FROM store.gene;
COMMENT ON VIEW analytics.gene IS 'HGNC''s genes, and Ensembl''s others under their ids.';

CREATE VIEW analytics.probe AS
SELECT probe_id, chrom, hg19_pos, hg38_pos, gene, region, island_relation, genes FROM store.probe;
COMMENT ON VIEW analytics.probe IS 'Methylation probes, from the manifests given to `primarysite reference add`.';
COMMENT ON COLUMN analytics.probe.gene IS 'The first of genes; region is the probe''s place in it.';

CREATE VIEW analytics.gene_set AS
SELECT collection, name AS gene_set, description, unnest(genes) AS gene FROM store.gene_set;
COMMENT ON VIEW analytics.gene_set IS 'One row a set and gene, from the files given to `primarysite reference add`.';

CREATE VIEW analytics.panel_gene AS SELECT panel, gene FROM store.panel_gene;
COMMENT ON VIEW analytics.panel_gene IS 'The genes of each targeted panel.';

CREATE VIEW analytics.mutation_frequency AS
WITH sequenced AS MATERIALIZED (
    SELECT s.dataset, s.cancer_type, s.patient_key, a.assay_id, a.panel
    FROM view_parts.shown_sample s JOIN view_parts.shown_assay a USING (dataset_id, sample_id)
    WHERE s.is_tumour AND a.is_chosen AND a.kind = 'mutations'
      -- Calls without annotation say nothing of genes.
      AND coalesce((SELECT variant_class IS NOT NULL FROM store.mutation WHERE assay_id = a.assay_id LIMIT 1), true)
), territories AS MATERIALIZED (
    SELECT dataset, cancer_type, has_exome, panels, count(*) AS patients
    FROM (SELECT dataset, cancer_type, bool_or(panel IS NULL) AS has_exome, array_agg(DISTINCT panel) AS panels
          FROM sequenced GROUP BY dataset, cancer_type, patient_key) patient
    GROUP BY dataset, cancer_type, has_exome, panels
), mutated AS (
    SELECT dataset, gene, jsonb_object_agg(coalesce(cancer_type, ''), patients) AS by_type
    FROM (
        SELECT s.dataset, s.cancer_type, m.gene, count(DISTINCT s.patient_key COLLATE "C") AS patients
        FROM sequenced s JOIN store.mutation m USING (assay_id)
        WHERE m.gene IS NOT NULL AND view_parts.is_nonsynonymous(m.variant_class)
          AND (s.panel IS NULL OR (s.panel, m.gene) IN (SELECT panel, gene FROM store.panel_gene))
        GROUP BY s.dataset, s.cancer_type, m.gene
    ) counted
    GROUP BY dataset, gene
)
SELECT dataset, cancer_type, gene, mutated, profiled, mutated::float8 / profiled AS frequency
FROM (
    SELECT m.dataset, t.cancer_type, m.gene,
           max(coalesce((m.by_type -> coalesce(t.cancer_type, ''))::bigint, 0)) AS mutated,
           sum(t.patients)::bigint AS profiled
    FROM mutated m JOIN territories t USING (dataset)
    WHERE t.has_exome
       OR EXISTS (SELECT FROM store.panel_gene p WHERE p.panel = ANY (t.panels) AND p.gene = m.gene)
    GROUP BY m.dataset, t.cancer_type, m.gene
) counts;
COMMENT ON VIEW analytics.mutation_frequency IS
'Nonsynonymous mutation by type, for each gene that is mutated somewhere in the dataset.';
COMMENT ON COLUMN analytics.mutation_frequency.mutated IS 'Profiled patients with a nonsynonymous call in the gene.';
COMMENT ON COLUMN analytics.mutation_frequency.profiled IS
'Patients with a tumour sequenced on an exome, or on a panel that panel_gene says has the gene.';

CREATE VIEW view_parts.numbered_snapshot AS
SELECT c.name AS cohort, s.*, NOT EXISTS (
    SELECT FROM store.snapshot later WHERE later.cohort_id = s.cohort_id AND later.number > s.number
) AS is_latest
FROM store.snapshot s JOIN store.cohort c ON c.id = s.cohort_id;

CREATE VIEW analytics.cohort AS
SELECT s.cohort, s.number AS snapshot, s.created_at, size.samples, size.types, s.selection, s.releases
FROM view_parts.numbered_snapshot s, LATERAL (
    SELECT coalesce(sum(samples), 0)::bigint AS samples, count(*) AS types
    FROM (SELECT count(*) AS samples FROM store.snapshot_sample WHERE snapshot_id = s.id GROUP BY label) by_type
) size
WHERE s.is_latest;
COMMENT ON VIEW analytics.cohort IS 'Each cohort''s latest snapshot.';

CREATE VIEW analytics.cohort_member AS
SELECT s.cohort, s.number AS snapshot, s.is_latest, d.name AS dataset, m.sample_id, m.patient_key,
       m.label AS cancer_type, m.tissue, m.sample_type, m.sex, m.kinds
FROM view_parts.numbered_snapshot s
JOIN store.snapshot_sample m ON m.snapshot_id = s.id
JOIN store.dataset d ON d.id = m.dataset_id;
COMMENT ON VIEW analytics.cohort_member IS 'The samples and labels of every snapshot. Filter on is_latest or snapshot.';
COMMENT ON COLUMN analytics.cohort_member.cancer_type IS 'The label: the column that the cohort chose, or NORMAL.';
COMMENT ON COLUMN analytics.cohort_member.tissue IS 'For a NORMAL member, its patient''s cancer type.';

CREATE VIEW analytics.cohort_composition AS
SELECT cohort, cancer_type, count(*) AS samples, count(DISTINCT patient_key) AS patients, snapshot
FROM analytics.cohort_member WHERE is_latest GROUP BY cohort, snapshot, cancer_type;
COMMENT ON VIEW analytics.cohort_composition IS 'The types in each cohort''s latest snapshot.';

CREATE VIEW analytics.cohort_breakdown AS
SELECT cohort, snapshot, is_latest, facet, value, sum(samples)::bigint AS samples
FROM (
    SELECT cohort, snapshot, is_latest, cancer_type, sample_type, sex, kinds, dataset, count(*) AS samples
    FROM analytics.cohort_member GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
) alike, LATERAL (
    VALUES ('cancer_type', cancer_type), ('sample_type', sample_type), ('sex', sex),
           ('kinds', array_to_string(kinds, '+')), ('dataset', dataset)
) facets (facet, value)
GROUP BY cohort, snapshot, is_latest, facet, value;
COMMENT ON VIEW analytics.cohort_breakdown IS 'Every snapshot by cancer_type, sample_type, sex, kinds and dataset.';

CREATE VIEW view_parts.named_version AS
SELECT m.name AS model, v.*,
       v.number = (SELECT number FROM store.promotion WHERE model_id = m.id ORDER BY id DESC LIMIT 1) AS is_promoted
FROM store.model_version v JOIN store.model m ON m.id = v.model_id;

CREATE VIEW analytics.model_version AS
SELECT v.model, v.number AS version, v.is_promoted, v.recipe, s.cohort, s.number AS snapshot, v.seed, v.parameters,
       v.classes, v.libraries, v.bundle_key AS bundle_sha256, v.created_at
FROM view_parts.named_version v LEFT JOIN view_parts.numbered_snapshot s ON s.id = v.snapshot_id;
COMMENT ON VIEW analytics.model_version IS 'Every version of every model. The promoted one answers to the bare name.';
COMMENT ON COLUMN analytics.model_version.cohort IS 'What it was trained on; NULL if it was trained elsewhere.';

CREATE VIEW analytics.model_promotion AS
SELECT m.name AS model, p.number AS version, p.promoted_by, p.created_at
FROM store.promotion p JOIN store.model m ON m.id = p.model_id;
COMMENT ON VIEW analytics.model_promotion IS 'The log of promotions.';

CREATE VIEW analytics.model_split AS
SELECT v.model, v.number AS version, d.name AS dataset, s.sample_id, s.patient_key, s.part
FROM view_parts.named_version v
JOIN store.model_sample s ON s.version_id = v.id
JOIN store.dataset d ON d.id = s.dataset_id;
COMMENT ON VIEW analytics.model_split IS 'Which samples a version trained on (part is train) and was scored on (test).';

CREATE VIEW view_parts.last_evaluation AS
SELECT v.model, v.number AS version, e.split, e.scores
FROM store.evaluation e JOIN view_parts.named_version v ON v.id = e.version_id
WHERE NOT EXISTS (
    SELECT FROM store.evaluation later WHERE (later.version_id, later.split) = (e.version_id, e.split) AND later.id > e.id
);

CREATE VIEW analytics.model_metric AS
SELECT model, version, split, metric, value::float8
FROM view_parts.last_evaluation, jsonb_each_text(scores -> 'overall') AS each (metric, value);
COMMENT ON VIEW analytics.model_metric IS 'Overall scores. auc, sensitivity, specificity and f1 are means over types.';
COMMENT ON COLUMN analytics.model_metric.split IS 'test, cv, or the name of the cohort that it was evaluated on.';

CREATE VIEW analytics.model_type_metric AS
SELECT model, version, split, cancer_type, metric, value::float8
FROM view_parts.last_evaluation, jsonb_each(scores -> 'per_type') AS types (cancer_type, metrics),
     jsonb_each_text(metrics) AS each (metric, value);
COMMENT ON VIEW analytics.model_type_metric IS 'Scores of each type against the rest.';

CREATE VIEW analytics.model_confusion AS
SELECT model, version, split, true_type, called_type, samples::integer
FROM view_parts.last_evaluation, jsonb_each(scores -> 'confusion') AS types (true_type, calls),
     jsonb_each_text(calls) AS each (called_type, samples);
COMMENT ON VIEW analytics.model_confusion IS 'The confusion matrix, without its zeros.';

CREATE VIEW analytics.prediction_history AS
SELECT p.id, p.created_at, d.name AS dataset, p.sample_id, v.model, v.number AS version, p.cancer_type,
       p.probability, p.status, p.reason, p.trained_on_patient, p.prediction_set, p.warnings, p.release,
       v.is_promoted, p.evidence #>> '{organ,name}' AS organ, (p.evidence #>> '{organ,probability}')::float8 AS organ_probability,
       nullif(p.evidence -> 'prior', 'null') AS prior
FROM store.prediction p
JOIN store.dataset d ON d.id = p.dataset_id
JOIN view_parts.named_version v ON v.id = p.version_id;
COMMENT ON VIEW analytics.prediction_history IS 'Every stored call, also those superseded, and those of withdrawn samples.';

CREATE VIEW view_parts.shown_prediction AS
SELECT * FROM store.prediction
WHERE coalesce(
    release <= (SELECT store.shown_releases())[dataset_id]
    AND created_at <= (SELECT coalesce(nullif(current_setting('primarysite.as_of', true), ''), 'infinity')::timestamptz),
    false);

-- Inside coalesce the sample is checked row by row, so a page of the view reads only that page.
CREATE VIEW analytics.prediction AS
SELECT p.id, p.created_at, d.name AS dataset, p.sample_id, v.model, v.number AS version, p.cancer_type,
       p.probability, p.status, p.reason, p.trained_on_patient, p.prediction_set, p.warnings, p.release,
       v.is_promoted, p.evidence #>> '{organ,name}' AS organ, (p.evidence #>> '{organ,probability}')::float8 AS organ_probability,
       nullif(p.evidence -> 'prior', 'null') AS prior
FROM view_parts.shown_prediction p
JOIN store.dataset d ON d.id = p.dataset_id
JOIN view_parts.named_version v ON v.id = p.version_id
WHERE coalesce(EXISTS (
    SELECT FROM view_parts.shown_sample s WHERE (s.dataset_id, s.sample_id) = (p.dataset_id, p.sample_id) OFFSET 0
), false) AND NOT EXISTS (
    SELECT FROM view_parts.shown_prediction later
    WHERE (later.sample_id, later.version_id, later.dataset_id) = (p.sample_id, p.version_id, p.dataset_id)
      AND (later.release, later.id) > (p.release, p.id)
);
COMMENT ON VIEW analytics.prediction IS 'Each model version''s latest call for each sample. For research, not diagnosis.';
COMMENT ON COLUMN analytics.prediction.status IS 'confident, uncertain, or unclassifiable with a reason.';
COMMENT ON COLUMN analytics.prediction.trained_on_patient IS 'If true, the call is no test. NULL if the model was trained elsewhere.';
COMMENT ON COLUMN analytics.prediction.prediction_set IS 'Holds the true type 90% of the time, for tumours like those of training.';

CREATE VIEW analytics.prediction_probability AS
SELECT p.id AS prediction_id, each.cancer_type, each.probability, each.rank
FROM store.prediction p JOIN store.model_version v ON v.id = p.version_id, LATERAL (
    SELECT cancer_type, probability, row_number() OVER (ORDER BY probability DESC, place)::integer AS rank
    FROM unnest(v.classes, p.probabilities) WITH ORDINALITY AS classes (cancer_type, probability, place)
    WHERE probability IS NOT NULL
) each;
COMMENT ON VIEW analytics.prediction_probability IS 'Every class of a prediction. Rank 1 is the call.';

CREATE VIEW analytics.prediction_input AS
SELECT i.prediction_id, i.assay_id, d.name AS dataset, a.sample_id, a.kind, a.aliquot, a.source_file
FROM store.prediction_input i JOIN store.assay a ON a.id = i.assay_id JOIN store.dataset d ON d.id = a.dataset_id;
COMMENT ON VIEW analytics.prediction_input IS 'The assays that a prediction read.';

CREATE VIEW analytics.prediction_evidence AS
SELECT p.id AS prediction_id, each.rank::integer, each.kind, each.finding, each.weight
FROM store.prediction p,
     ROWS FROM (jsonb_to_recordset(p.evidence -> 'evidence') AS (kind text, finding text, weight float8))
     WITH ORDINALITY AS each (kind, finding, weight, rank);
COMMENT ON VIEW analytics.prediction_evidence IS 'Why a call was made, where its recipe can say.';
COMMENT ON COLUMN analytics.prediction_evidence.weight IS 'Log odds for the call; negative is against it.';

CREATE VIEW analytics.prediction_vote AS
SELECT p.id AS prediction_id, kind, vote ->> 'cancer_type' AS cancer_type, (vote ->> 'probability')::float8 AS probability
FROM store.prediction p, jsonb_each(p.evidence -> 'votes') AS each (kind, vote);
COMMENT ON VIEW analytics.prediction_vote IS 'What each kind of data would have called alone.';

CREATE VIEW analytics.job AS
SELECT id, kind, state, attempts, error, stage, progress, created_at, started_at, finished_at FROM store.job;
COMMENT ON VIEW analytics.job IS 'Work on the queue: queued, running, succeeded, failed or cancelled.';

RESET ROLE;
