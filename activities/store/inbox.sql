-- name: reviews
select page.*, card.channel, card.ts
from (
    select c.number, r.case_id, r.review_id, r.proposal ->> 'summary' as summary, c.policy_result,
        r.expires_at, r.claimed_by
    from rounds r
    join cases c on c.id = r.case_id
    where r.state = 'open' and r.awaiting && :reviewers::text[] and :person <> all(c.barred)
        and (r.expires_at, r.review_id) > (:after.expires_at, :after.review_id)
        and (not :free or coalesce(r.claimed_by, :person) = :person)
        and not exists (
            select from json_array_elements(r.votes) vote
            where :person in (vote ->> 'user', vote ->> 'on_behalf_of')
        )
        and not exists (
            select from commands k
            where k.case_id = r.case_id and k.outcome is null and k.actor = :person and k.kind <> 'claim'
        )
        -- A stand-in has no place where the absent colleague has none.
        and exists (
            select from jsonb_each(:names::jsonb) identity
            where identity.value ?| r.awaiting and identity.key <> all(c.barred) and not exists (
                select from json_array_elements(r.votes) vote
                where identity.key in (vote ->> 'user', vote ->> 'on_behalf_of')
            )
        )
    order by r.expires_at, r.review_id limit :limit
) page
left join lateral (
    select channel, ts from messages m
    where m.case_id = page.case_id and m.review_id = page.review_id and m.kind = 'card'
    order by m.recipient = :person desc, m.id limit 1
) card on true
order by page.expires_at, page.review_id;

-- name: awaited_groups
select handle from awaited_groups
where exists (select from rounds where state = 'open' and awaiting @> array[handle] offset 0)
order by handle;

-- name: questions
select number from cases where requester = :requester and status = 'awaiting_info' and closed_at is null
order by created_at limit :limit;

-- name: requests
select id, number, playbook, status, created_at, closed_at from (
    (select * from cases where requester = :requester and closed_at is null order by created_at desc limit :among)
    union all
    (
        select * from (select * from cases where requester = :requester order by created_at desc limit :among) latest
        where closed_at is not null
    )
) own
where cardinality(:playbooks::text[]) = 0 or playbook = any(:playbooks)
order by status = 'awaiting_info' desc, closed_at is null desc, created_at desc limit :limit;

-- name: decisions
select c.number, k.review_id, k.kind, k.received_at as at
from commands k join cases c on c.id = k.case_id
where k.actor = :person and k.outcome = 'accepted' and k.kind in ('approve', 'deny', 'ask', 'edit')
order by k.received_at desc limit :limit;
