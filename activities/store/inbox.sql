-- name: reviews
select c.number, r.review_id, r.proposal ->> 'summary' as summary, r.expires_at, card.channel, card.ts
from rounds r
join cases c on c.id = r.case_id
left join lateral (
    select channel, ts from messages m
    where m.case_id = c.id and m.review_id = r.review_id and m.kind = 'card'
    order by m.recipient = :person desc, m.id limit 1
) card on true
where r.state = 'open' and r.awaiting && :reviewers::text[] and :person <> all(c.barred)
    and not exists (
        select from json_array_elements(r.votes) vote
        where :person in (vote ->> 'user', vote ->> 'on_behalf_of')
    )
order by r.expires_at limit :limit;

-- name: questions
select number from cases where requester = :requester and status = 'awaiting_info'
order by created_at limit :limit;
