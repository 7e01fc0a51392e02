// Buttons, menus and fields. `act(element, label, value)` tells the app of a click.
import { h } from "./dom.js";
import { isSafeUrl, textObject } from "./mrkdwn.js";
import { state } from "./session.js";

export const optionsOf = (element) => (element.option_groups ?? [element]).flatMap((group) => group.options ?? []);
export const pickerLabel = (element) => element.placeholder?.text ?? element.action_id;
export const notDrawn = (type) => h("span", { class: "not-drawn" }, `The simulator does not draw ${type}.`);

function confirmed({ title, text, confirm, deny, style }) {
  const button = (value, kind, label) => h("button", { class: `button large ${kind}`, value }, label);
  const dialog = h(
    "dialog",
    { class: "confirm", "aria-label": title.text },
    h("header", {}, h("h2", {}, textObject(title))),
    h("div", { class: "dialog-body text" }, textObject(text)),
    h(
      "form",
      { method: "dialog", class: "dialog-footer" },
      button("", "", textObject(deny) || "Cancel"),
      button("yes", style === "danger" ? "danger" : "primary", textObject(confirm) || "Okay"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

async function trigger(node, element, act, { label, value, url }) {
  if (element.confirm && !(await confirmed(element.confirm))) return;
  if (isSafeUrl(url ?? "")) h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }).click();
  node.setAttribute("aria-busy", "true");
  await act(element, label, value);
  node.removeAttribute("aria-busy");
}

function button(element, act) {
  const onclick = () => trigger(node, element, act, { label: element.text.text, url: element.url });
  const attributes = { type: "button", class: `button ${element.style ?? ""}`, onclick };
  const node = h("button", { ...attributes, "aria-label": element.accessibility_label }, textObject(element.text));
  return node;
}

function overflow(element, act) {
  const item = (option) => {
    const onclick = () => {
      menu.hidePopover();
      trigger(opener, element, act, { label: option.text.text, url: option.url });
    };
    return h("button", { type: "button", role: "menuitem", onclick }, textObject(option.text));
  };
  const menu = h("div", { role: "menu", popover: true }, element.options.map(item));
  const open = () => {
    menu.showPopover();
    const { left, bottom } = opener.getBoundingClientRect();
    menu.style.left = `${Math.min(left, innerWidth - menu.offsetWidth - 8)}px`;
    menu.style.top = `${Math.min(bottom + 4, innerHeight - menu.offsetHeight - 8)}px`;
  };
  const attributes = { type: "button", class: "button", "aria-label": "More options", "aria-haspopup": "menu" };
  const opener = h("button", { ...attributes, onclick: open }, "···");
  return h("span", {}, opener, menu);
}

function select(element, choices, chosen) {
  const blank = h("option", { value: "" }, element.placeholder?.text ?? "Select an item");
  const options = choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", {}, blank, options);
}

const FIELDS = {
  plain_text_input: (element) => {
    const node = h(element.multiline ? "textarea" : "input", { placeholder: element.placeholder?.text });
    return Object.assign(node, { value: element.initial_value ?? "" });
  },
  static_select: (element) => {
    const choices = optionsOf(element).map((option) => [option.value, textObject(option.text)]);
    return select(element, choices, element.initial_option?.value);
  },
  users_select: (element) =>
    select(element, Object.entries(state.users).map(([id, user]) => [id, user.name]), element.initial_user),
  datepicker: (element) => h("input", { type: "date", value: element.initial_date }),
};

export function field(element) {
  const node = FIELDS[element.type]?.(element);
  node?.classList.add("field");
  return node;
}

export function controlElement(element, act) {
  if (element.type === "button") return button(element, act);
  if (element.type === "overflow") return overflow(element, act);
  const node = field(element);
  if (!node) return notDrawn(element.type);
  node.setAttribute("aria-label", pickerLabel(element));
  node.addEventListener("change", () => {
    const label = optionsOf(element).find((option) => option.value === node.value)?.text.text ?? pickerLabel(element);
    if (node.value) trigger(node, element, act, { label, value: node.value });
  });
  return node;
}
