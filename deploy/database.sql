-- The login and the database, for a superuser to make: DATABASE_PASSWORD=... psql -U postgres -f database.sql
\set ON_ERROR_STOP on
\getenv password DATABASE_PASSWORD
CREATE ROLE primarysite LOGIN CREATEROLE PASSWORD :'password';
CREATE DATABASE primarysite OWNER primarysite ENCODING 'UTF8' LOCALE 'C' TEMPLATE template0;
\connect primarysite

-- Everyone may write large objects and take locks unless this is said, and an analyst must not.
DO $do$ DECLARE f text := (SELECT string_agg(oid::regprocedure::text, ', ') FROM pg_proc WHERE proname ~ '^(lo_(creat|create|from_bytea|put)|lowrite|pg_logical_emit_message|pg_(try_)?advisory_.*)$'); BEGIN EXECUTE 'GRANT EXECUTE ON FUNCTION ' || f || ' TO primarysite'; EXECUTE 'REVOKE EXECUTE ON FUNCTION ' || f || ' FROM PUBLIC'; END $do$;
GRANT SET ON PARAMETER temp_file_limit TO primarysite;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
