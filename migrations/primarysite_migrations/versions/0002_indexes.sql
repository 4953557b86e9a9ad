-- For each filter of the API's listings, an index that gives its rows in the page's order.

CREATE INDEX prediction_page ON store.prediction (version_id, dataset_id, id);
CREATE INDEX prediction_page_by_type ON store.prediction (cancer_type, version_id, dataset_id, id);
CREATE INDEX prediction_page_by_status ON store.prediction (status, version_id, dataset_id, id);
CREATE INDEX prediction_page_by_training ON store.prediction (trained_on_patient, version_id, dataset_id, id);

CREATE INDEX sample_fact_patient_id_idx ON store.sample_fact (patient_id);
CREATE INDEX sample_page_by_type ON store.sample_fact (cancer_type, dataset_id, sample_id);
CREATE INDEX sample_page_by_sample_type ON store.sample_fact (sample_type, dataset_id, sample_id);
CREATE INDEX sample_page_of_normals ON store.sample_fact (dataset_id, sample_id) WHERE NOT is_tumour;

CREATE INDEX job_state_id_idx ON store.job (state, id);
CREATE INDEX job_kind_id_idx ON store.job (kind, id);

-- A question about one locus then reads one chromosome of each sample.
DROP INDEX store.segment_assay_id_idx;
CREATE INDEX segment_assay_id_chrom_idx ON store.segment (assay_id, chrom);
