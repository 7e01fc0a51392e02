alter table rounds add without_a_say text[] not null default '{}';
update rounds r set without_a_say = c.barred || array(
    select person from json_array_elements(r.votes) vote, unnest(array[vote ->> 'user', vote ->> 'on_behalf_of']) person
    where person is not null
)
from cases c where c.id = r.case_id and r.state = 'open';
