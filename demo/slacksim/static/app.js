import { drawBlocks } from "./blocks.js";
import { Conversation } from "./conversation.js";
import { byId, h, icon, sync } from "./dom.js";
import { avatar } from "./message.js";
import { showModal } from "./modal.js";
import { addressOf, control, goTo, notify, place, queryOf, state } from "./session.js";
import { showConnection, showSidebar, symbolOf } from "./sidebar.js";

const RECONNECT_MS = 1000;
const conversation = new Conversation(byId("conversation"), "Message");
const thread = new Conversation(byId("replies"), "Reply");

function showPeople() {
  const people = Object.entries(state.users).filter(([id]) => id !== state.bot);
  sync(byId("who"), people, ([id, { name, note }]) => h("option", { value: id }, note ? `${name} (${note})` : name));
  if (byId("who").value !== state.user) byId("who").value = state.user;
}

function showTips() {
  const open = (localStorage.tips ?? (innerWidth > 1000 ? "open" : "closed")) === "open";
  sync(byId("tips").querySelector("ol"), state.tips, (tip) => h("li", {}, tip));
  byId("tips").hidden = !open || !state.tips.length || state.thread.length > 0;
  byId("show-tips").hidden = open || !state.tips.length;
}

function showHome() {
  const click = (choice) => control("view_click", { ...choice, surface: "home" });
  const draw = (blocks) =>
    blocks ? h("div", {}, drawBlocks(blocks, click)) : h("p", { class: "empty" }, "Nothing here yet.");
  sync(byId("home"), [state.home?.blocks ?? null], draw);
}

function showMain() {
  const channel = state.channels.find((each) => each.id === state.channel);
  const [atHome, name] = [place.tab === "home", channel.name ?? state.users[state.bot].name];
  const facts = [`${channel.members} members`, channel.is_ext_shared && "shared with another organization"];
  const about = channel.is_im ? [atHome ? "Home" : "Messages"] : [...facts, channel.is_archived && "archived"];
  sync(byId("title"), [[symbolOf(channel), name]], ([symbol]) => h("span", {}, symbol ? icon(symbol) : avatar(state.bot), name));
  byId("about").textContent = about.filter(Boolean).join(" · ");
  byId("home").hidden = !atHome;
  byId("conversation").hidden = atHome;
  byId("thread").hidden = !state.thread.length;
  const archived = channel.is_archived;
  const placeholder = `Message ${channel.is_im ? "" : "#"}${name}`;
  conversation.show(atHome ? [] : state.messages, { hidden: state.hidden, placeholder, archived });
  thread.show(state.thread, { thread: state.thread[0]?.ts, placeholder: "Reply…", archived });
  if (atHome) showHome();
}

async function load() {
  const asked = { ...place };
  const query = { user: asked.user, channel: asked.tab === "home" ? "UBOT" : asked.channel, thread: asked.thread };
  const range = conversation.window();
  const from = [range.from, asked.linked && (asked.thread ?? asked.linked)].filter(Boolean).sort()[0];
  const answer = await (await fetch(`/page/state${queryOf({ ...query, ...range, from })}`)).json();
  if (JSON.stringify(asked) !== JSON.stringify(place)) return;
  if (answer.error) {
    open("/?user=UREVIEWER1");
    return notify(answer.error);
  }
  if (asked.linked && answer.channel !== asked.channel) notify("You cannot see the channel that the link points to.");
  Object.assign(state, answer);
  place.channel = state.channel;
  localStorage.user = state.user;
  showPeople();
  showSidebar();
  showTips();
  showMain();
  showModal(state.modals.at(-1));
}

let loading = false;
let outdated = false;

// One request at a time, so that an old answer never overwrites a newer one.
async function refresh() {
  outdated = true;
  if (loading) return;
  loading = true;
  try {
    while (outdated) {
      outdated = false;
      await load();
    }
  } finally {
    loading = false;
  }
}

function arrive() {
  goTo(location.href);
  conversation.composer.pause();
  thread.composer.pause();
  showMenu(false);
  notify("");
  if (place.tab === "home") control("open_home");
  refresh();
}

function open(address) {
  history.pushState(null, "", address);
  arrive();
}

function showMenu(isOpen) {
  byId("menu").setAttribute("aria-expanded", String(isOpen));
}

function setTips(value) {
  localStorage.tips = value;
  showTips();
}

function listen() {
  const socket = new WebSocket(`ws://${location.host}/page/changes`);
  socket.onmessage = refresh;
  socket.onclose = () => {
    showConnection(false, "The simulator is not running");
    setTimeout(listen, RECONNECT_MS);
  };
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([download])");
  if (!link || event.metaKey || event.ctrlKey) return;
  // A permalink names 127.0.0.1 even when the page was opened as localhost.
  const isHere = link.port === location.port && [location.hostname, "127.0.0.1"].includes(link.hostname);
  if (!isHere || !/^\/(?:archives\/|$)/.test(link.pathname)) return;
  event.preventDefault();
  open(link.pathname + link.search);
});
document.addEventListener("redraw", refresh);
addEventListener("popstate", arrive);
byId("who").addEventListener("change", ({ target }) => {
  const channel = place.channel === state.dm ? state.bot : place.channel;
  open(addressOf({ ...place, user: target.value, channel }));
});
byId("menu").addEventListener("click", () => showMenu(byId("menu").getAttribute("aria-expanded") === "false"));
byId("close-thread").addEventListener("click", () => open(addressOf({ channel: place.channel })));
byId("hide-tips").addEventListener("click", () => setTips("closed"));
byId("show-tips").addEventListener("click", () => setTips("open"));

arrive();
listen();
