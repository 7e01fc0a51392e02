// Who is looking at what, and the calls to the simulator.
import { byId, h } from "./dom.js";

// The latest answer from /page/state.
export const state = {};
// The address bar holds the same, so a view can be reloaded or shared.
export const place = {};

export function goTo(address) {
  const url = new URL(address, location.href);
  const query = Object.fromEntries(url.searchParams);
  const [, channel, seconds, fraction] = url.pathname.match(/^\/archives\/(\w+)\/p(\d+)(\d{6})$/) ?? [];
  Object.assign(place, {
    user: query.user ?? place.user ?? localStorage.user ?? "UREVIEWER1",
    channel: channel ?? query.channel,
    thread: query.thread_ts,
    tab: query.tab,
    linked: channel && `${seconds}.${fraction}`,
  });
}

export function queryOf(fields) {
  return `?${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

export function addressOf({ user = place.user, channel, thread, tab }) {
  return `/${queryOf({ user, channel, thread_ts: thread, tab })}`;
}

export function redraw() {
  document.dispatchEvent(new Event("redraw"));
}

export function notify(text) {
  const notice = byId("notice");
  const dismiss = h("button", { class: "icon", "aria-label": "Dismiss notice", onclick: () => notify("") }, "×");
  notice.replaceChildren(h("span", {}, text), dismiss);
  notice.hidden = !text;
}

// Resolves to the simulator's answer. A failure goes to `report`, and is also in the answer's `error`.
export async function control(name, fields = {}, report = notify) {
  let answer;
  try {
    const body = JSON.stringify({ user: place.user, ...fields });
    const response = await fetch(`/control/${name}`, { method: "POST", body });
    answer = response.status === 413 ? { error: "That is too large to send." } : await response.json();
  } catch {
    answer = { error: "The simulator is not running." };
  }
  report(answer.error ?? "");
  redraw();
  return answer;
}
