"""A person uses a modal or opens App Home."""

import asyncio
import copy

from demo.slacksim.common import ControlError, Json, SlackError, present
from demo.slacksim.control.base import Base, outcome
from demo.slacksim.control.forms import fill


class Modals(Base):
    async def view(self, user: str) -> Json | None:
        return copy.deepcopy(self._world.surfaces.top(self._user(user).id))

    async def home(self, user: str) -> Json | None:
        return copy.deepcopy(self._world.surfaces.homes.get(self._user(user).id))

    async def open_home(self, user: str) -> Json:
        channel = self._world.workspace.dm(self._user(user).id)
        view = await self.home(user)
        event = present(type="app_home_opened", user=user, channel=channel.id, tab="home", view=view)
        await asyncio.gather(*self._world.events.emit(event))
        return {"channel": channel.id}

    async def submit(self, user: str, values: Json | None = None) -> Json:
        person = self._user(user)
        modal = self._modal(person)
        if not modal["submit"]:
            raise ControlError("This modal has no submit button.")
        filled, errors = fill(modal, values or {}, self._world.workspace)
        if errors:
            return {"acked": False, "ack": {}, "error": None, "errors": errors}
        ack = await self._interact("view_submission", person, {"view": filled, "response_urls": []})
        result: Json = outcome(ack) | {"errors": {}}
        if ack.ok:
            try:
                result["errors"] = self._obey(user, modal, ack.body)
            except SlackError as error:
                result["error"] = f"The app's answer was refused: {error}"
        return result

    async def close(self, user: str, whole_stack: bool = False) -> Json:
        person = self._user(user)
        modal = self._modal(person)
        cleared = whole_stack or modal["clear_on_close"]
        self._world.surfaces.close(user, modal, cleared)
        if modal["notify_on_close"]:
            await self._interact("view_closed", person, {"view": modal, "is_cleared": cleared})
        return {"closed": modal["id"]}

    def _obey(self, user: str, modal: Json, answer: Json) -> Json:
        """Carry out the answer to a submission, and return its errors."""
        surfaces = self._world.surfaces
        match answer.get("response_action"):
            case "errors":
                errors = answer.get("errors")
                inputs = {block["block_id"] for block in modal["blocks"] if block["type"] == "input"}
                if not isinstance(errors, dict) or not errors or not inputs.issuperset(errors):
                    raise SlackError("invalid_arguments", f"errors must name input blocks, not {errors}")
                return errors
            case "update":
                surfaces.update(user, modal, answer.get("view"))
            case "push":
                surfaces.push(user, surfaces.build(answer.get("view"), "modal"))
            case "clear":
                surfaces.close(user, modal, whole_stack=True)
            case None if not answer:
                surfaces.close(user, modal)
            case _:
                raise SlackError("invalid_arguments", "the answer must be empty or have a response_action")
        return {}
