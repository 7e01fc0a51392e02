"""views.*"""

from demo.slacksim.api.lookup import find_user
from demo.slacksim.args import Args
from demo.slacksim.common import Json, SlackError
from demo.slacksim.world import World


def open_modal(world: World, args: Args) -> Json:
    modal = world.surfaces.build(args.json("view"), "modal")
    world.surfaces.open(world.surfaces.exchange(args.required("trigger_id")), modal)
    return {"view": modal}


def push(world: World, args: Args) -> Json:
    modal = world.surfaces.build(args.json("view"), "modal")
    world.surfaces.push(world.surfaces.exchange(args.required("trigger_id")), modal)
    return {"view": modal}


def update(world: World, args: Args) -> Json:
    if args.text("external_id"):
        user, current = world.surfaces.find("external_id", args.text("external_id"))
    else:
        user, current = world.surfaces.find("id", args.required("view_id"))
    return {"view": world.surfaces.update(user, current, args.json("view"), args.text("hash"))}


def publish(world: World, args: Args) -> Json:
    if not world.manifest.home_tab:
        raise SlackError("not_enabled")
    user = find_user(world, args.required("user_id"))
    return {"view": world.surfaces.publish(user.id, args.json("view"), args.text("hash"))}
