-- A cohort's member may draw on several datasets. Its call quotes them all, so it is hidden with any of them.

ALTER TABLE store.prediction ADD COLUMN other_dataset_ids integer[];
COMMENT ON COLUMN store.prediction.other_dataset_ids IS 'Those besides its own that it may rest on; NULL if none.';

ALTER TABLE store.prediction DISABLE TRIGGER immutable;
UPDATE store.prediction p SET other_dataset_ids = others.ids
FROM (
    SELECT i.prediction_id, array_agg(DISTINCT i.dataset_id) AS ids
    FROM store.prediction_input i JOIN store.prediction own ON own.id = i.prediction_id
    WHERE i.dataset_id <> own.dataset_id GROUP BY i.prediction_id
) others
WHERE p.id = others.prediction_id;
ALTER TABLE store.prediction ENABLE TRIGGER immutable;

-- The planner expects nearly all rows to pass IS NOT NULL, even before it has statistics.
CREATE POLICY of_visible_datasets ON store.prediction AS RESTRICTIVE FOR SELECT
USING (nullif(other_dataset_ids <@ (SELECT store.visible_datasets()) IS FALSE, true) IS NOT NULL);

-- Counting a large dataset again takes a while, so an erasure leaves other datasets' tallies alone.
CREATE FUNCTION store.forget_own_tallies() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    own integer[] := ARRAY(SELECT DISTINCT dataset_id FROM changed);
BEGIN
    IF own <> '{}' THEN
        LOCK store.tally IN ROW EXCLUSIVE MODE;  -- Waits for a tally that is being made from the old rows.
        DELETE FROM store.tally WHERE dataset_id = ANY (own);
        DELETE FROM store.tally_gene WHERE dataset_id = ANY (own);
        DELETE FROM store.tally_assay WHERE dataset_id = ANY (own);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER forget_tallies AFTER DELETE ON store.sample_fact REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION store.forget_own_tallies();
CREATE OR REPLACE TRIGGER forget_tallies AFTER DELETE ON store.release_assay REFERENCING OLD TABLE AS changed
FOR EACH STATEMENT EXECUTE FUNCTION store.forget_own_tallies();

SET LOCAL ROLE @views;

CREATE OR REPLACE VIEW analytics.model_version AS
SELECT v.model, v.number AS version, v.is_promoted, v.recipe, s.cohort, s.number AS snapshot, v.seed, v.parameters,
       v.classes, v.libraries, v.bundle_key AS bundle_sha256, v.created_at,
       EXISTS (SELECT FROM store.erased WHERE encode(digest, 'hex') = v.bundle_key) AS is_withdrawn
FROM view_parts.named_version v LEFT JOIN view_parts.numbered_snapshot s ON s.id = v.snapshot_id;
COMMENT ON COLUMN analytics.model_version.is_withdrawn IS 'It held the values of a patient who was erased, and cannot be used.';

-- Each is looked up by itself, whatever the planner expects of the query around it.
CREATE VIEW view_parts.outdated_input AS
SELECT prediction_id FROM store.prediction_input i
WHERE NOT coalesce(EXISTS (
    SELECT FROM store.release_assay r
    WHERE r.assay_id = i.assay_id AND is_chosen AND coalesce(
        (SELECT store.shown_releases())[r.dataset_id] BETWEEN since_release AND coalesce(until_release - 1, 2147483647), false)
    OFFSET 0
), false);

CREATE OR REPLACE VIEW view_parts.shown_prediction AS
SELECT * FROM store.prediction
WHERE coalesce(
    release <= (SELECT store.shown_releases())[dataset_id]
    AND created_at <= (SELECT coalesce(nullif(current_setting('primarysite.as_of', true), ''), 'infinity')::timestamptz),
    false);

-- Inside coalesce the sample is checked row by row, so a page of the view reads only that page.
CREATE OR REPLACE VIEW analytics.prediction AS
SELECT p.id, p.created_at, d.name AS dataset, p.sample_id, v.model, v.number AS version, p.cancer_type,
       p.probability, p.status, p.reason, p.trained_on_patient, p.prediction_set, p.warnings, p.release,
       v.is_promoted, p.evidence #>> '{organ,name}' AS organ, (p.evidence #>> '{organ,probability}')::float8 AS organ_probability,
       nullif(p.evidence -> 'prior', 'null') AS prior,
       -- Most calls are of the release that is shown, and need no look.
       (p.release <> (SELECT store.shown_releases())[p.dataset_id] OR p.other_dataset_ids IS NOT NULL)
       AND EXISTS (SELECT FROM view_parts.outdated_input WHERE prediction_id = p.id OFFSET 0) AS is_outdated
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
COMMENT ON COLUMN analytics.prediction.is_outdated IS 'An assay that it read has since been replaced or withdrawn. Predict again.';

RESET ROLE;
