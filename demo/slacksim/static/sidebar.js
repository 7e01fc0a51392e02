import { byId, h, icon, sync } from "./dom.js";
import { avatar } from "./message.js";
import { addressOf, place, state } from "./session.js";

function entry({ href, name, symbol, current, unread }) {
  return h(
    "a",
    { href, "aria-current": current && "page", class: unread ? "unread" : undefined },
    symbol ? icon(symbol) : avatar(state.bot),
    h("span", { class: "name" }, name),
    unread > 0 && h("span", { class: "badge", "aria-hidden": "true" }, unread > 9 ? "9+" : String(unread)),
  );
}

export const symbolOf = (channel) => (channel.is_im ? undefined : channel.is_private ? "lock" : "hash");

function describe(channel) {
  const current = channel.id === state.channel && place.tab !== "home";
  const key = `read ${state.user} ${channel.id}`;
  if (current) localStorage[key] = channel.incoming.at(-1) ?? "";
  return {
    href: addressOf({ channel: channel.id }),
    name: channel.name ?? state.users[state.bot].name,
    symbol: symbolOf(channel),
    current,
    unread: channel.incoming.filter((ts) => ts > (localStorage[key] ?? "")).length,
  };
}

export function showSidebar() {
  const channels = state.channels.filter((each) => !each.is_im).sort((a, b) => a.name.localeCompare(b.name));
  const dm = state.channels.find((each) => each.is_im);
  const home = { href: addressOf({ channel: dm.id, tab: "home" }), name: "App Home", symbol: "home" };
  sync(byId("channels"), channels.map(describe), entry);
  sync(byId("apps"), [describe(dm), { ...home, current: place.tab === "home" }], entry);
  showConnection(state.connected, `${state.users[state.bot].name} is ${state.connected ? "" : "not "}connected`);
}

export function showConnection(isUp, text) {
  byId("connection").textContent = text;
  byId("connection").classList.toggle("up", isUp);
}
