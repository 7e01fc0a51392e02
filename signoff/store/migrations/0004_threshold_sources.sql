-- Thresholds that another system keeps count only until `confirmed_until`. All others count for ever.
alter table playbook_states
    add confirmed_until timestamptz not null default 'infinity',
    add unreadable_since timestamptz;

drop index held_cases;
create index held_cases on cases (playbook, status, created_at) where held;
