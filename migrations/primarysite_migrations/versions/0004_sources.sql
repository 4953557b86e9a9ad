-- Sources, the differences between releases, and what follows a release.

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'source', 'source_item', 'source_file', 'release_origin', 'correction', 'label_rule', 'challenge_call'
    ] LOOP
        EXECUTE format('ALTER TABLE store.%I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY visible ON store.%I FOR SELECT
                        USING (dataset_id = ANY ((SELECT store.visible_datasets())::integer[]))', name);
    END LOOP;
    FOREACH name IN ARRAY ARRAY['schedule', 'event'] LOOP
        EXECUTE format('ALTER TABLE store.%I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY visible ON store.%I FOR SELECT
                        USING (dataset_ids <@ (SELECT store.visible_datasets()))', name);
    END LOOP;
END $$;

ALTER TABLE store.challenge ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.challenge FOR SELECT USING (snapshot_id IN (SELECT id FROM store.snapshot));
CREATE POLICY of_visible_challenge ON store.challenge_call AS RESTRICTIVE FOR SELECT
USING (challenge_id IN (SELECT id FROM store.challenge));

ALTER TABLE store.cohort_follow ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.cohort_follow FOR SELECT USING (cohort_id IN (SELECT cohort_id FROM store.snapshot));
ALTER TABLE store.model_follow ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.model_follow FOR SELECT USING (model_id IN (SELECT model_id FROM store.model_version));

GRANT SELECT ON store.source, store.release_origin, store.correction, store.label_rule, store.schedule,
                store.event, store.cohort_follow, store.model_follow, store.challenge, store.challenge_call TO @views;

-- Nobody waits for these jobs. A trigger also sees those that the sweeper fails, whose worker died.
CREATE FUNCTION store.report_failure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO store.event (kind, subject, message, dataset_ids, job_id)
    VALUES (NEW.kind || '_failed',
            coalesce(NEW.parameters ->> 'model', NEW.parameters ->> 'dataset', NEW.kind),
            NEW.error, NEW.dataset_ids, NEW.id);
    RETURN NULL;
END $$;

CREATE TRIGGER report_failure AFTER UPDATE OF state ON store.job FOR EACH ROW
WHEN (NEW.state = 'failed' AND OLD.state <> 'failed'
      AND CASE WHEN NEW.kind = 'predict' THEN NEW.parameters ->> 'only_new' IS NOT NULL
               ELSE NEW.kind IN ('sync', 'follow', 'challenge', 'backup') END)
EXECUTE FUNCTION store.report_failure();

SET LOCAL ROLE @views;

CREATE FUNCTION view_parts.holds(since integer, until integer, release integer) RETURNS boolean IMMUTABLE PARALLEL SAFE
RETURN since <= release AND (until IS NULL OR until > release);

-- The entries of one object that the other lacks.
CREATE FUNCTION view_parts.apart(one jsonb, other jsonb) RETURNS text IMMUTABLE PARALLEL SAFE
RETURN (SELECT jsonb_object_agg(key, value)::text FROM jsonb_each(one) WHERE value IS DISTINCT FROM other -> key);

CREATE VIEW view_parts.stated_sample AS
SELECT dataset_id, sample_id, since_release, until_release, cancer_type,
       attributes || jsonb_strip_nulls(jsonb_build_object(
           'patient_key', patient_key, 'sample_type', sample_type, 'sex', sex, 'age', age,
           'survival_days', survival_days, 'survival_event', survival_event)) AS facts
FROM store.sample_fact;

CREATE VIEW view_parts.chosen_assay AS
SELECT r.dataset_id, r.sample_id, r.kind, r.since_release, r.until_release, r.assay_id, r.panel,
       a.build, a.unit, a.platform, a.source_file
FROM store.release_assay r JOIN store.assay a ON a.id = r.assay_id WHERE r.is_chosen;

-- Between any two releases. Only rows that hold in one and not in the other are compared.
CREATE VIEW view_parts.difference AS
SELECT d.name AS dataset, b.number AS release, a.number AS from_release, found.*
FROM store.dataset d
JOIN store.release b ON b.dataset_id = d.id
JOIN LATERAL (SELECT number FROM store.release WHERE dataset_id = d.id UNION ALL SELECT 0) a ON true,
LATERAL (
    WITH samples AS MATERIALIZED (
        SELECT sample_id, was.facts IS NULL AS is_added, has.facts IS NULL AS is_withdrawn,
               was.cancer_type AS old_type, has.cancer_type AS new_type, was.facts AS old_facts, has.facts AS new_facts
        FROM (SELECT * FROM view_parts.stated_sample WHERE dataset_id = d.id
              AND view_parts.holds(since_release, until_release, a.number)
              AND NOT view_parts.holds(since_release, until_release, b.number)) was
        FULL JOIN (SELECT * FROM view_parts.stated_sample WHERE dataset_id = d.id
                   AND view_parts.holds(since_release, until_release, b.number)
                   AND NOT view_parts.holds(since_release, until_release, a.number)) has USING (sample_id)
    )
    SELECT sample_id, change, NULL AS kind, before, after FROM samples, LATERAL (VALUES
        ('added', is_added, NULL, new_type),
        ('withdrawn', is_withdrawn, old_type, NULL),
        ('relabelled', NOT is_added AND NOT is_withdrawn AND old_type IS DISTINCT FROM new_type, old_type, new_type)
    ) changes (change, applies, before, after) WHERE applies
    UNION ALL
    SELECT sample_id, 'updated', NULL, view_parts.apart(old_facts, new_facts), view_parts.apart(new_facts, old_facts)
    FROM samples WHERE old_facts <> new_facts
    UNION ALL
    SELECT sample_id, change, kind, before, after
    FROM (SELECT * FROM view_parts.chosen_assay WHERE dataset_id = d.id
          AND view_parts.holds(since_release, until_release, a.number)
          AND NOT view_parts.holds(since_release, until_release, b.number)) was
    FULL JOIN (SELECT * FROM view_parts.chosen_assay WHERE dataset_id = d.id
               AND view_parts.holds(since_release, until_release, b.number)
               AND NOT view_parts.holds(since_release, until_release, a.number)) has USING (sample_id, kind),
    LATERAL (VALUES
        ('assay_added', was.assay_id IS NULL, NULL, has.source_file),
        ('assay_withdrawn', has.assay_id IS NULL, was.source_file, NULL),
        ('remeasured', was.assay_id <> has.assay_id, was.source_file, has.source_file),
        ('build', was.build <> has.build, was.build, has.build),
        ('unit', was.unit <> has.unit, was.unit, has.unit),
        ('platform', was.assay_id <> has.assay_id AND was.platform IS DISTINCT FROM has.platform, was.platform, has.platform),
        ('panel', was.kind = has.kind AND was.panel IS DISTINCT FROM has.panel, was.panel, has.panel)
    ) changes (change, applies, before, after)
    WHERE applies AND NOT EXISTS (
        SELECT FROM samples s WHERE s.sample_id = coalesce(was.sample_id, has.sample_id) AND (is_added OR is_withdrawn))
    UNION ALL
    SELECT NULL, 'pipeline', was.key, was.value, has.pipelines ->> was.key
    FROM store.release_origin o, jsonb_each_text(o.pipelines) was, store.release_origin has
    WHERE (o.dataset_id, o.release) = (d.id, a.number) AND (has.dataset_id, has.release) = (d.id, b.number)
      AND was.value <> has.pipelines ->> was.key
) found;

CREATE VIEW analytics.release_diff AS
SELECT found.* FROM analytics.release r, LATERAL (
    SELECT * FROM view_parts.difference
    WHERE (dataset, release) = (r.dataset, r.release) AND from_release = (
        SELECT coalesce(max(release), 0) FROM analytics.release earlier
        WHERE earlier.dataset = r.dataset AND earlier.release < r.release)
) found;
COMMENT ON VIEW analytics.release_diff IS 'How each release differs from the one before. Filter on dataset and release.';
COMMENT ON COLUMN analytics.release_diff.change IS
'Of a sample: added, withdrawn, relabelled, updated. Of its chosen assay: assay_added, assay_withdrawn, remeasured, build, unit, platform, panel. Of no one sample: pipeline.';
COMMENT ON COLUMN analytics.release_diff.kind IS 'The assay''s; for a pipeline, the kind, series or table that it made.';

CREATE VIEW analytics.schedule AS SELECT name, cron, timezone, kind, next_at, last_job_id FROM store.schedule;
COMMENT ON VIEW analytics.schedule IS 'Jobs that are made at set times.';

CREATE VIEW analytics.source AS
SELECT d.name AS source, s.type, s.settings, c.cron AS schedule, c.timezone, c.next_at AS next_sync_at,
       j.started_at AS last_sync_at, j.state AS last_state, j.error AS last_error, s.last_good_sync_at,
       r.number AS release, o.version AS upstream_version, s.held -> 'losses' AS awaits_approval
FROM store.source s
JOIN store.dataset d ON d.id = s.dataset_id
LEFT JOIN store.schedule c ON c.name = 'sync:' || d.name
LEFT JOIN store.job j ON j.id = s.last_job_id
CROSS JOIN LATERAL (SELECT max(number) AS number FROM store.release WHERE dataset_id = d.id) r
LEFT JOIN store.release_origin o ON (o.dataset_id, o.release) = (d.id, r.number);
COMMENT ON VIEW analytics.source IS 'Each source feeds the dataset of its name.';
COMMENT ON COLUMN analytics.source.awaits_approval IS 'What a held sync would remove; NULL if none is held.';

CREATE VIEW analytics.correction AS
SELECT d.name AS dataset, c.sample_id, c.cells, c.is_excluded, c.reason, c.made_by, c.created_at, c.withdrawn_at, c.id
FROM store.correction c JOIN store.dataset d ON d.id = c.dataset_id;
COMMENT ON VIEW analytics.correction IS 'Users'' corrections and exclusions. Those not withdrawn hold in every new release.';

CREATE VIEW analytics.label_rule AS
SELECT d.name AS dataset, r.id AS rule, r.conditions, r.cancer_type, r.sample_type, r.created_at
FROM store.label_rule r JOIN store.dataset d ON d.id = r.dataset_id;
COMMENT ON VIEW analytics.label_rule IS 'Rules that label samples by their characteristics.';

CREATE VIEW analytics.event AS
SELECT id, created_at, kind, subject, message, job_id, send_error AS webhook_error FROM store.event;
COMMENT ON VIEW analytics.event IS 'Releases, failures, promotions and refusals that came about with no one watching.';

CREATE VIEW analytics.follower AS
SELECT c.name AS cohort, m.name AS model, f.needs_approval
FROM store.cohort_follow own JOIN store.cohort c ON c.id = own.cohort_id
LEFT JOIN store.model_follow f ON f.cohort_id = c.id LEFT JOIN store.model m ON m.id = f.model_id;
COMMENT ON VIEW analytics.follower IS 'Cohorts that follow their datasets, and the models that follow them.';

CREATE VIEW analytics.challenge AS
SELECT c.id, m.name AS model, c.champion, c.challenger, c.outcome, c.reasons, c.comparison, s.cohort,
       s.number AS snapshot, c.created_at
FROM store.challenge c JOIN store.model m ON m.id = c.model_id JOIN view_parts.numbered_snapshot s ON s.id = c.snapshot_id;
COMMENT ON VIEW analytics.challenge IS 'Each retrained version against the one that served, on the lasting hold-out.';
COMMENT ON COLUMN analytics.challenge.outcome IS 'promoted, refused, waiting (for approval), rejected or superseded.';

CREATE VIEW analytics.challenge_call AS
SELECT c.challenge_id, d.name AS dataset, c.sample_id, c.label, c.is_held_out, c.champion_call, c.challenger_call
FROM store.challenge_call c JOIN store.dataset d ON d.id = c.dataset_id;
COMMENT ON VIEW analytics.challenge_call IS 'The calls in which a challenger differs from its champion. NULL is unclassifiable.';

RESET ROLE;
