alter table cases add request_key text, add beneficiary text;
create index cases_by_request_key on cases (request_key, keyed_by_caller);
create index cases_by_beneficiary on cases (beneficiary, created_at) where beneficiary <> requester;
drop index cases_by_key;

-- A person may file an approved request anew.
drop index one_case_per_key;
create unique index one_case_per_key on cases (playbook, keyed_by_caller, key)
    where holds_key and (keyed_by_caller or status <> 'approved');

-- An "I'm back" button names the handover that it ends.
alter table absences add id text not null default '';

-- A card that shows only the case's number, its kind and who is awaited.
alter table messages add withheld boolean not null default false;
update messages m set wanted = wanted + 1, priority = case when drawn < wanted then priority else 2 end
from cases c where c.id = m.case_id and c.closed_at is null and m.kind = 'card' and m.ts is not null;
