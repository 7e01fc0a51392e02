"""Typing /signoff, and many generated cases."""

from tests.world import until, words


async def slash(world, user, text):
    """The private answer, or None when the command opened a form instead."""
    before = len(await world.slack.messages(user, "CGENERAL"))
    result = await world.slack.command(user, "CGENERAL", text)
    assert result["acked"] and not result["error"], result
    if not result["ack"]:
        return None
    return await answer_after(world, user, before)


async def answer_after(world, user, count):
    async def answered():
        new = (await world.slack.messages(user, "CGENERAL"))[count:]
        return next((one for one in new if "working on it" not in words(one)), None)

    answer = await until(answered, "an answer")
    assert answer["is_ephemeral"]
    return answer


async def said(world, user, text):
    return words(await slash(world, user, text))


async def form(world, user="UADMIN"):
    async def ready():
        view = await world.slack.view(user)
        return view if view and view["submit"] else None

    return await until(ready, "a form")


async def change(world, text, reason="For the test"):
    """Types the command as the admin and confirms it. Gives the words of its form."""
    assert (answer := await slash(world, "UADMIN", text)) is None, words(answer)
    shown = words(await form(world))
    assert await world.fill("UADMIN", {"Reason": reason}) == {}
    return shown


async def turn(world, user, message, label):
    """Clicks a button that redraws its message, and gives the new one."""
    await world.click(user, message, label)

    async def redrawn():
        [now] = [one for one in await world.slack.messages(user, "CGENERAL") if one["ts"] == message["ts"]]
        return now if words(now) != words(message) else None

    return await until(redrawn, f"{label} to work")


async def copy_case(world, case, count, prefix="COPY"):
    """Copies of a case and its round, a minute apart, that no workflow runs."""
    await world.rows(
        """
        with made as (
            insert into cases (
                id, number, playbook, playbook_hash, key, keyed_by_caller, requester, barred, request,
                revision, status, step, look, fresh_from_look, draft_edits, round, policy_result, held,
                last_seq, created_at, deadline, progress_at, closed_at
            )
            select gen_random_uuid(), %s || '-' || n, playbook, playbook_hash, %s || n, true,
                'UFILER' || mod(n, 100), array['UFILER' || mod(n, 100)], request, 1, status, step, 1, 1,
                '{}', 1, policy_result, false, 1, created_at - n * interval '1 minute', deadline,
                progress_at, closed_at
            from cases, generate_series(1, %s) n where number = %s
            returning id, barred
        )
        insert into rounds (
            review_id, case_id, playbook, number, state, proposal, digest, stages, override, votes, awaiting,
            without_a_say, evidence_ids, policy_checked, opened_at, expires_at
        )
        select made.id || '.1.copy', made.id, playbook, 1, state, proposal, digest, stages, override, votes,
            awaiting, made.barred, evidence_ids, policy_checked, opened_at, expires_at
        from made, rounds where case_id = (select id from cases where number = %s) and number = 1
        """,
        *(prefix, prefix, count, case.number, case.number),
    )
    await world.rows("analyze")
