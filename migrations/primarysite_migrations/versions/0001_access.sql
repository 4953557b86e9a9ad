-- Row-level security by dataset, and the rows that never change.
-- The login that owns the tables is not subject to the policies; the role that owns the views is.

-- The owner sees all, unless it has signed in for an API token. Nobody else can choose who they are.
CREATE FUNCTION store.visible_datasets() RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    who text := CASE WHEN pg_has_role(session_user, current_user, 'MEMBER')
                     THEN nullif(current_setting('primarysite.principal', true), '')
                     ELSE session_user END;
BEGIN
    RETURN ARRAY(
        SELECT id FROM store.dataset
        WHERE NOT restricted OR who IS NULL
           OR id IN (SELECT dataset_id FROM store.dataset_grant WHERE principal = who)
    );
END $$;

-- The release that the views show, indexed by the dataset's id. They call it once a query.
CREATE FUNCTION store.shown_releases() RETURNS integer[]
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    as_of timestamptz := nullif(current_setting('primarysite.as_of', true), '');
    visible integer[] := store.visible_datasets();
    shown integer[] := '{}';
    pin text;
    wanted record;
BEGIN
    FOR wanted IN
        SELECT dataset_id, max(number) AS number FROM store.release
        WHERE dataset_id = ANY (visible) AND (as_of IS NULL OR created_at <= as_of) GROUP BY dataset_id
    LOOP
        shown[wanted.dataset_id] := wanted.number;
    END LOOP;
    FOREACH pin IN ARRAY string_to_array(coalesce(current_setting('primarysite.release', true), ''), ',') LOOP
        SELECT r.dataset_id, r.number INTO wanted FROM store.release r JOIN store.dataset d ON d.id = r.dataset_id
        WHERE d.name || '@' || r.number = trim(pin) AND d.id = ANY (visible);
        IF NOT FOUND THEN
            RAISE 'primarysite.release names "%", which is no release', trim(pin)
            USING HINT = 'Write DATASET@NUMBER, from analytics.release.';
        END IF;
        shown[wanted.dataset_id] := wanted.number;
    END LOOP;
    RETURN shown;
END $$;

CREATE FUNCTION store.refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'rows of %.% never change', TG_TABLE_SCHEMA, TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
END $$;

REVOKE ALL ON FUNCTION store.visible_datasets, store.shown_releases FROM PUBLIC;
GRANT EXECUTE ON FUNCTION store.visible_datasets, store.shown_releases TO @views, @analyst;
GRANT USAGE ON SCHEMA store TO @views;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY ARRAY[
        'release', 'sample', 'sample_fact', 'assay', 'release_assay', 'mutation', 'segment',
        'snapshot_sample', 'snapshot_assay', 'model_sample', 'prediction', 'prediction_input'
    ] LOOP
        EXECUTE format('ALTER TABLE store.%I ENABLE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY visible ON store.%I FOR SELECT
                        USING (dataset_id = ANY ((SELECT store.visible_datasets())::integer[]))', name);
        EXECUTE format('GRANT SELECT ON store.%I TO @views', name);
    END LOOP;

    FOREACH name IN ARRAY ARRAY[
        'release', 'assay', 'mutation', 'segment', 'snapshot', 'snapshot_sample', 'snapshot_assay',
        'model_version', 'model_sample', 'evaluation', 'prediction', 'prediction_input',
        'layout', 'layout_feature', 'tile'
    ] LOOP
        EXECUTE format('CREATE TRIGGER immutable BEFORE UPDATE ON store.%I
                        FOR EACH STATEMENT EXECUTE FUNCTION store.refuse_change()', name);
    END LOOP;
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON store.promotion
FOR EACH STATEMENT EXECUTE FUNCTION store.refuse_change();

ALTER TABLE store.dataset ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.dataset FOR SELECT USING (id = ANY ((SELECT store.visible_datasets())::integer[]));

ALTER TABLE store.job ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.job FOR SELECT USING (dataset_ids <@ (SELECT store.visible_datasets()));

-- A snapshot, and the counts made from it, show only to those who may see all of its datasets.
ALTER TABLE store.snapshot ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.snapshot FOR SELECT
USING (releases - (SELECT array_agg(name) FROM store.dataset) = '{}');

ALTER TABLE store.evaluation ENABLE ROW LEVEL SECURITY;
CREATE POLICY visible ON store.evaluation FOR SELECT
USING (snapshot_id IS NULL OR snapshot_id IN (SELECT id FROM store.snapshot));

GRANT SELECT ON store.dataset, store.job, store.snapshot, store.evaluation, store.cohort, store.model,
                store.model_version, store.promotion, store.panel_gene, store.gene, store.probe,
                store.gene_set, store.layout_feature, store.tile TO @views;

-- Most files come compressed already.
ALTER TABLE store.bundle_chunk ALTER data SET STORAGE EXTERNAL;
ALTER TABLE store.upload_chunk ALTER data SET STORAGE EXTERNAL;
ALTER TABLE store.cache_chunk ALTER data SET STORAGE EXTERNAL;

-- Sorting a sample of these for the planner takes longer than the rest of ANALYZE, and serves no plan.
ALTER TABLE store.mutation ALTER ref SET STATISTICS 0, ALTER alt SET STATISTICS 0, ALTER context SET STATISTICS 0;

-- A tile fills its page, so a cell is read without unpacking anything.
ALTER TABLE store.tile ALTER cells SET STORAGE PLAIN, ALTER cells SET STATISTICS 0;

-- A layout is written once and in order, so its index needs no spare room.
ALTER INDEX store.layout_feature_pkey SET (fillfactor = 100);
