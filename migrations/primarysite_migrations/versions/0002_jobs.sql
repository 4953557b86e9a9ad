ALTER TABLE store.job DROP CONSTRAINT job_waits_for_id_fkey;
ALTER TABLE store.job RENAME waits_for_id TO waits_for_ids;
ALTER TABLE store.job
    ALTER waits_for_ids TYPE integer[] USING array_remove(ARRAY[waits_for_ids], NULL),
    ALTER waits_for_ids SET DEFAULT '{}',
    ALTER waits_for_ids SET NOT NULL,
    ADD submitted_by text,
    ADD host text,
    ADD message_id text,
    ALTER sent_at DROP NOT NULL,
    ALTER sent_at DROP DEFAULT;
COMMENT ON COLUMN store.job.waits_for_ids IS 'Its parts. It starts once they have all succeeded.';
COMMENT ON COLUMN store.job.host IS 'Where its last attempt ran.';
COMMENT ON COLUMN store.job.message_id IS 'Of the message that began its last attempt.';

CREATE INDEX job_wholes ON store.job USING gin (waits_for_ids) WITH (fastupdate = off);
CREATE INDEX job_finished_at_idx ON store.job (finished_at);

CREATE OR REPLACE VIEW analytics.job AS
SELECT id, kind, state, attempts, error, stage, progress, created_at, started_at, finished_at, submitted_by,
       waits_for_ids
FROM store.job;
COMMENT ON COLUMN analytics.job.waits_for_ids IS 'Its parts, such as the folds of a cross-validation.';
