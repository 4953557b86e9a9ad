-- The audit log. Triggers write it, in the transaction of the change, so no caller can forget to.

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON store.audit
FOR EACH STATEMENT EXECUTE FUNCTION store.refuse_change();

ALTER TABLE store.audit ENABLE ROW LEVEL SECURITY;

CREATE FUNCTION store.record(action text, subject text, details jsonb, dataset_ids integer[]) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO store.audit (actor, action, subject, details, dataset_ids)
    VALUES (coalesce(nullif(current_setting('primarysite.actor', true), ''), session_user),
            action, subject, jsonb_strip_nulls(details), dataset_ids)
$$;
REVOKE ALL ON FUNCTION store.record FROM PUBLIC;
GRANT EXECUTE ON FUNCTION store.record TO @views;

-- Its argument is a query for the four arguments of store.record, in which $1 is the row.
CREATE FUNCTION store.record_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT store.record(a, s, d::jsonb, i::integer[]) FROM (%s) entry (a, s, d, i)', TG_ARGV[0])
    USING CASE WHEN TG_OP = 'DELETE' THEN OLD ELSE NEW END;
    RETURN NULL;
END $$;

CREATE TRIGGER audit AFTER INSERT ON store.job FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'submit', 'job ' || $1.id, jsonb_build_object('kind', $1.kind), $1.dataset_ids $$);

CREATE TRIGGER audit_change AFTER UPDATE OF state ON store.job FOR EACH ROW
WHEN (NEW.state = 'cancelled' AND OLD.state <> 'cancelled' OR NEW.state = 'queued' AND OLD.state IN ('failed', 'cancelled'))
EXECUTE FUNCTION store.record_row($$
    SELECT CASE $1.state WHEN 'queued' THEN 'retry' ELSE 'cancel' END, 'job ' || $1.id,
           jsonb_build_object('kind', $1.kind), $1.dataset_ids $$);

CREATE TRIGGER audit AFTER INSERT ON store.release FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'ingest', name || '@' || $1.number, $1.changes || jsonb_build_object('job', $1.job_id), ARRAY[id]
    FROM store.dataset WHERE id = $1.dataset_id $$);

CREATE TRIGGER audit AFTER INSERT ON store.snapshot FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'cohort', name || '@' || $1.number, jsonb_build_object('releases', $1.releases),
           ARRAY(SELECT id FROM store.dataset WHERE $1.releases ? name)
    FROM store.cohort WHERE id = $1.cohort_id $$);

-- Only a worker trains, and it does so in the transaction that has marked its job as publishing.
CREATE TRIGGER audit AFTER INSERT ON store.model_version FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT CASE WHEN EXISTS (SELECT FROM store.job WHERE state = 'running' AND stage = 'publishing') THEN 'train' ELSE 'import' END,
           m.name || '@' || $1.number,
           jsonb_build_object('recipe', $1.recipe, 'cohort', c.name || '@' || s.number, 'bundle', $1.bundle_key),
           ARRAY(SELECT id FROM store.dataset WHERE s.releases ? name)
    FROM store.model m LEFT JOIN store.snapshot s ON s.id = $1.snapshot_id LEFT JOIN store.cohort c ON c.id = s.cohort_id
    WHERE m.id = $1.model_id $$);

CREATE TRIGGER audit AFTER INSERT ON store.promotion FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'promote', m.name || '@' || $1.number, '{}', ARRAY(SELECT id FROM store.dataset WHERE s.releases ? name)
    FROM store.model m JOIN store.model_version v ON v.model_id = m.id LEFT JOIN store.snapshot s ON s.id = v.snapshot_id
    WHERE m.id = $1.model_id AND v.number = $1.number $$);

CREATE TRIGGER audit AFTER UPDATE OF restricted ON store.dataset FOR EACH ROW WHEN (NEW.restricted <> OLD.restricted)
EXECUTE FUNCTION store.record_row($$
    SELECT CASE WHEN $1.restricted THEN 'restrict' ELSE 'unrestrict' END, $1.name, '{}', ARRAY[$1.id] $$);

CREATE FUNCTION store.principal_name(principal text) RETURNS text STABLE
RETURN coalesce((SELECT 'token:' || name FROM store.token WHERE 'token:' || id = principal),
                (SELECT 'analyst:' || name FROM store.analyst WHERE login = principal),
                (SELECT 'console' FROM store.installation WHERE name || '_console' = principal),
                principal);

CREATE TRIGGER audit AFTER INSERT ON store.dataset_grant FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'grant', name, jsonb_build_object('to', store.principal_name($1.principal)), ARRAY[id]
    FROM store.dataset WHERE id = $1.dataset_id $$);

CREATE TRIGGER audit_end AFTER DELETE ON store.dataset_grant FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'revoke', name, jsonb_build_object('from', store.principal_name($1.principal)), ARRAY[id]
    FROM store.dataset WHERE id = $1.dataset_id $$);

CREATE TRIGGER audit AFTER INSERT ON store.token FOR EACH ROW WHEN (NEW.name NOT LIKE 'visit:%')
EXECUTE FUNCTION store.record_row($$
    SELECT 'create-token', $1.name, jsonb_build_object('role', $1.role, 'expires_at', $1.expires_at), '{}' $$);

CREATE TRIGGER audit_end AFTER UPDATE OF revoked_at ON store.token FOR EACH ROW
WHEN (NEW.revoked_at IS DISTINCT FROM NEW.expires_at)
EXECUTE FUNCTION store.record_row($$ SELECT 'revoke-token', $1.name, '{}', '{}' $$);

CREATE TRIGGER audit AFTER INSERT ON store.analyst FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'add-analyst', $1.name, jsonb_build_object('login', $1.login), '{}' $$);

CREATE TRIGGER audit_end AFTER DELETE ON store.analyst FOR EACH ROW EXECUTE FUNCTION store.record_row($$
    SELECT 'remove-analyst', $1.name, '{}', '{}' $$);
