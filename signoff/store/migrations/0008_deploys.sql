-- `installed_hash` is the version in force, or for a removed playbook the last that was.
-- `revision` counts the changes that open rounds must follow, and `review_revision` is the last to touch `review`.
alter table playbook_states
    add removed boolean not null default false,
    add former_names text[] not null default '{}',
    add revision int not null default 0,
    add review_revision int not null default 0;
update playbook_states s set
    removed = installed_hash is null,
    installed_hash = coalesce(
        installed_hash, (select hash from playbooks where name = s.playbook order by created_at desc limit 1)
    ),
    revision = policy_version + 1,
    review_revision = policy_version + 1;

-- They follow a rename.
alter table cases drop constraint cases_playbook_fkey,
    add foreign key (playbook) references playbook_states on update cascade;
alter table policies drop constraint policies_playbook_fkey,
    add foreign key (playbook) references playbook_states on update cascade;

-- The playbook versions in each running process's folders.
create table processes (
    id uuid primary key,
    hashes text[] not null,
    seen_at timestamptz not null,
    stopped boolean not null
);
