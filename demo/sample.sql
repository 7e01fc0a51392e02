-- name: lock_schema(schema)!
select pg_advisory_xact_lock(hashtextextended('sample schema ' || :schema, 0));

-- name: find_schema(schema)^
select nspname from pg_namespace where nspname = :schema;
