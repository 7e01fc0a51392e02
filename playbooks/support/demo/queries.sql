-- name: add_ticket(tenant, key, subject, body, requester)^
insert into tickets (tenant, idempotency_key, subject, body, requester)
values (:tenant, :key, :subject, :body, :requester)
on conflict do nothing returning id;

-- name: ticket_by_key(tenant, key)^
select id from tickets where tenant = :tenant and idempotency_key = :key;

-- name: ticket(tenant, id)^
select subject, body, status, revision, comments, replies from tickets where tenant = :tenant and id = :id;

-- name: lock_ticket(tenant, id)^
select id, revision from tickets where tenant = :tenant and id = :id for update;

-- name: change_ticket(id, status, comments, replies)^
update tickets
set revision = revision + 1, status = coalesce(:status, status),
    comments = comments || cast(:comments as text[]), replies = replies || cast(:replies as text[])
where id = :id returning revision;

-- name: lock_operation(id)!
select pg_advisory_xact_lock(hashtextextended('helpdesk operation ' || :id, 0));

-- name: outcome(id)^
select http_status, answer from operations where id = :id;

-- name: add_operation(id, ticket_id, kind, text, http_status, answer)!
insert into operations (id, ticket_id, kind, text, http_status, answer)
values (:id, :ticket_id, :kind, :text, :http_status, :answer);

-- name: effect(id)^
select kind, case when kind = 'reply' then text end as reply from operations where id = :id and http_status = 201;

-- name: any_agent(ids)^
select id from agents where id = any(:ids) limit 1 for share;

-- name: add_agent(id)!
insert into agents values (:id) on conflict do nothing;

-- name: remove_agent(id)!
delete from agents where id = :id;

-- name: add_article(id, title, body)^
insert into articles (id, title, body) values (coalesce(:id, 'KB-' || nextval('article_numbers')), :title, :body)
on conflict (id) do update set title = excluded.title, body = excluded.body returning id;

-- name: add_event(ticket_id, kind, note, operation_id)!
insert into events (ticket_id, kind, note, operation_id) values (:ticket_id, :kind, :note, :operation_id);

-- name: next_events()
-- The oldest unanswered event of each ticket.
select distinct on (ticket_id)
    position, cast(events.id as text) as id, kind, note, operation_id, ticket_id, tenant, requester, case_id
from events join tickets on tickets.id = ticket_id
where outcome is null order by ticket_id, position;

-- name: finish_event(position, outcome, case_id)!
with finished as (update events set outcome = :outcome where position = :position returning ticket_id)
update tickets set case_id = :case_id from finished where id = ticket_id and case_id is null;

-- name: search(subject, body, min_fit)
-- ts_rank treats rare and common words alike, so this ranks Postgres's lexemes with BM25 instead.
-- An article's fit is the share of the question that it covers, counting rare words for more and words
-- of its title twice. The subject is also tried alone, since a long body dilutes it.
with asked as (
    select lexeme, lexeme = any(tsvector_to_array(to_tsvector('english', :subject))) as in_subject
    from unnest(to_tsvector('english', :subject || ' ' || :body))
), corpus as (
    select count(*) as size, avg(length(words)) as usual_length from articles
), hits as (
    select id, lexeme, cardinality(positions) as times, length(words) as length,
        case when 'A' = any(weights) then 2 else 1 end as boost
    from articles, unnest(words) where lexeme in (select lexeme from asked)
), terms as (
    select lexeme, in_subject, ln(1 + (size - count(id) + 0.5) / (count(id) + 0.5)) as rarity
    from asked left join hits using (lexeme), corpus group by lexeme, in_subject, size
), scored as (
    select id,
        sum(boost * rarity * times / (times + 0.3 + 0.9 * length / usual_length)) as score,
        greatest(
            sum(boost * rarity) / (select sum(rarity) from terms),
            sum(boost * rarity) filter (where in_subject) / (select sum(rarity) from terms where in_subject)
        ) as fit
    from hits join terms using (lexeme), corpus group by id
)
select id, title, body, (
    select paragraph from regexp_split_to_table(body, '\n\s*\n') with ordinality as parts (paragraph, place)
    order by (
        select sum(rarity) from terms join unnest(to_tsvector('english', paragraph)) using (lexeme)
    ) desc nulls last, place limit 1
) as best_paragraph
from (select id, score from scored where fit >= :min_fit order by score desc, id limit 3) as best
join articles using (id) order by score desc, id;
