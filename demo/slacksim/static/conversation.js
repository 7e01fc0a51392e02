// A list of messages and its composer: a channel or a thread.
import { Composer } from "./composer.js";
import { h, sync } from "./dom.js";
import { drawMessage } from "./message.js";
import { place, redraw, state } from "./session.js";

const PAGE = 100;
const NEAR_END_PIXELS = 40;

export class Conversation {
  #key;
  #messages = [];
  #limit = PAGE;
  #scrolledTo;

  constructor(root, label) {
    this.list = h("div");
    this.more = h("button", { class: "button more", onclick: () => this.#showEarlier() }, "Show earlier messages");
    this.empty = h("p", { class: "empty" }, "No messages yet.");
    const onscroll = () => (this.jump.hidden ||= this.#atEnd());
    this.scroller = h("div", { class: "scroller", role: "log", onscroll }, this.more, this.empty, this.list);
    this.jump = h("button", { class: "jump", hidden: true, onclick: () => this.#toEnd() });
    this.composer = new Composer(label, () => this.#toEnd());
    root.append(this.scroller, h("div", { class: "jump-anchor" }, this.jump), this.composer.node);
  }

  // Which messages to ask for. While a person reads back, the oldest one drawn stays.
  window() {
    if (this.#key !== `${place.user} ${place.channel}`) return { limit: PAGE };
    return { limit: this.#limit, from: this.#atEnd() ? undefined : this.#messages[0]?.ts };
  }

  show(messages, { hidden, thread, placeholder, archived }) {
    const key = [state.user, state.channel, thread].filter(Boolean).join(" ");
    const moved = key !== this.#key;
    const [follow, anchor] = [moved || this.#atEnd(), this.#firstInView()];
    const arrived = messages.filter(({ ts }) => ts > this.#messages.at(-1)?.ts);
    if (moved) this.#limit = PAGE;
    [this.#key, this.#messages] = [key, messages];

    const shared = { user: state.user, channel: state.channel, inThread: Boolean(thread) };
    sync(this.list, messages.map((message) => ({ ...shared, message, linked: message.ts === place.linked })), drawMessage);
    this.more.hidden = !hidden;
    this.empty.hidden = messages.length > 0;
    this.composer.node.hidden = archived;
    this.composer.show(key, { channel: state.channel, thread_ts: thread }, placeholder);

    if (follow) this.#toEnd();
    else this.#holdStill(anchor, arrived);
    const linked = this.list.querySelector(".linked");
    if (linked && (moved || this.#scrolledTo !== place.linked)) linked.scrollIntoView({ block: "start" });
    this.#scrolledTo = linked?.dataset.ts;
  }

  #holdStill(anchor, arrived) {
    const node = [...this.list.children].find((each) => each.dataset.ts === anchor?.ts);
    if (node) this.scroller.scrollTop += node.getBoundingClientRect().top - anchor.top;
    if (!arrived.length) return;
    this.jump.textContent = arrived.some((each) => each.is_ephemeral) ? "↓ New message for you" : "↓ New messages";
    this.jump.hidden = false;
  }

  #firstInView() {
    const edge = this.scroller.getBoundingClientRect().top;
    const node = [...this.list.children].find((each) => each.getBoundingClientRect().bottom > edge);
    return node && { ts: node.dataset.ts, top: node.getBoundingClientRect().top };
  }

  #atEnd() {
    return this.scroller.scrollHeight - this.scroller.scrollTop - this.scroller.clientHeight < NEAR_END_PIXELS;
  }

  #toEnd() {
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.jump.hidden = true;
  }

  #showEarlier() {
    this.#limit = this.#messages.length + PAGE;
    redraw();
  }
}
