-- name: read^
select clock_timestamp() as now, (
    select coalesce(json_object_agg(key, json_build_array(value, fetched_at)), '{}') from directory
    where key = any(:keys) and fetched_at >= clock_timestamp() - :max_age and fetched_at > changed_at
) as entries;

-- name: write!
insert into directory (key, value, fetched_at) values (:key, :value, :fetched_at)
on conflict (key) do update set value = excluded.value, fetched_at = excluded.fetched_at
where directory.fetched_at < excluded.fetched_at;

-- name: forget!
insert into directory (key, changed_at) select unnest(:keys::text[]), clock_timestamp()
on conflict (key) do update set changed_at = excluded.changed_at;

-- name: covered_by
select person from absences where stand_in = :stand_in and until > now() order by person;

-- name: stand_ins
select person, stand_in from absences where person = any(:people) and until > now();
