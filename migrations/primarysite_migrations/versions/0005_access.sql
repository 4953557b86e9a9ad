-- The API reads as the role that owns the views, so the policies hold whichever table it asks.
GRANT SELECT ON store.layout, store.bundle_chunk, store.erased TO @views;

-- It submits jobs as the owner, whom no policy binds, so these functions say what the policies would.
CREATE FUNCTION store.hidden_snapshots() RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hidden text[] := ARRAY(SELECT name FROM store.dataset WHERE restricted AND id <> ALL (store.visible_datasets()));
BEGIN
    RETURN ARRAY(SELECT id FROM store.snapshot WHERE hidden <> '{}' AND releases ?| hidden);
END $$;

CREATE FUNCTION store.hidden_versions() RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    hidden integer[] := store.hidden_snapshots();
BEGIN
    RETURN ARRAY(SELECT id FROM store.model_version WHERE snapshot_id = ANY (hidden) AND holds_sample_values);
END $$;

-- One that is being made has no snapshot or version yet.
CREATE FUNCTION store.visible_cohorts() RETURNS integer[] STABLE SECURITY DEFINER
RETURN ARRAY(
    SELECT c.id FROM store.cohort c LEFT JOIN store.snapshot s ON s.cohort_id = c.id
    WHERE s.id IS NULL OR s.id <> ALL ((SELECT store.hidden_snapshots())::integer[])
);

CREATE FUNCTION store.visible_models() RETURNS integer[] STABLE SECURITY DEFINER
RETURN ARRAY(
    SELECT m.id FROM store.model m LEFT JOIN store.model_version v ON v.model_id = m.id
    WHERE v.id IS NULL OR v.id <> ALL ((SELECT store.hidden_versions())::integer[])
);

REVOKE ALL ON FUNCTION store.hidden_snapshots, store.hidden_versions, store.visible_cohorts, store.visible_models FROM PUBLIC;
GRANT EXECUTE ON FUNCTION store.hidden_snapshots, store.hidden_versions, store.visible_cohorts, store.visible_models TO @views;
GRANT EXECUTE ON FUNCTION store.hidden_versions TO @analyst;

-- A bundle that holds its samples' values shows only to those who may see them, and so do its scores and calls.
-- The planner expects nearly all rows to pass IS NOT NULL. Of `<> ALL` it expects none where there are few
-- versions, and then picks a plan that takes quadratic time.
ALTER TABLE store.model_version ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.model_version FOR SELECT
USING (nullif(id = ANY ((SELECT store.hidden_versions())::integer[]), true) IS NOT NULL);

ALTER TABLE store.bundle_chunk ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.bundle_chunk FOR SELECT USING (key IN (SELECT bundle_key FROM store.model_version));

CREATE POLICY of_visible_version ON store.prediction AS RESTRICTIVE FOR SELECT
USING (nullif(version_id = ANY ((SELECT store.hidden_versions())::integer[]), true) IS NOT NULL);

ALTER TABLE store.promotion ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.promotion FOR SELECT USING (model_id = ANY ((SELECT store.visible_models())::integer[]));
GRANT EXECUTE ON FUNCTION store.visible_models TO @analyst;

CREATE FUNCTION store.guard_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT NEW.dataset_ids <@ store.visible_datasets() THEN
        RAISE 'There is no such job or dataset.' USING ERRCODE = 'no_data_found';
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER guard BEFORE INSERT OR UPDATE ON store.job
FOR EACH ROW WHEN (current_setting('primarysite.principal', true) <> '') EXECUTE FUNCTION store.guard_job();

-- Everyone may make temporary tables unless this is said, and an analyst must write nothing.
DO $$
BEGIN
    EXECUTE format('GRANT TEMPORARY ON DATABASE %I TO CURRENT_USER', current_database());
    EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC', current_database());
END $$;
