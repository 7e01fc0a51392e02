alter table operations
    add on_behalf_of text[] not null default '{}',
    add failed_connects int not null default 0,
    add seen text,
    add answer text not null default '',
    add settle_by timestamptz;

drop index one_effect_per_case;
create unique index one_effect_per_case on operations (case_id)
    where kind = 'action' and effect in ('attempted', 'pending', 'unknown', 'verified', 'unverified', 'vouched');

-- A look-up could set this. Only a reply to the send counts.
update operations set reply = null
where effect in ('attempted', 'unknown', 'missing') and reply = 'accepted' and detail !~ '(answered 2\d\d|finished)\.$';

-- Such an action may still take effect, so its case has not failed. An admin is asked.
with doubted as (
    update operations o set effect = 'unknown', check_at = now()
    from cases c
    where c.operation_id = o.id and c.closed_at is null and c.status = 'failed' and o.effect = 'missing'
    returning o.id, o.case_id, c.playbook, o.review_id
), logged as (
    insert into events (case_id, playbook, at, kind, data)
    select case_id, playbook, now(), 'effect', jsonb_build_object('operation_id', id, 'effect', 'unknown') from doubted
), redrawn as (
    update messages m set wanted = wanted + 1 from doubted d
    where m.case_id = d.case_id and (m.kind = 'receipt' or m.kind = 'card' and m.review_id = d.review_id)
)
update cases set status = 'acting', watch_at = now() where id in (select case_id from doubted);
update operations set check_at = null where effect = 'missing';

-- Its times were each process's own.
delete from directory;
