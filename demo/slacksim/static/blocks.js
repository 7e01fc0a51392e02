import { h } from "./dom.js";
import { controlElement, field, notDrawn, optionsOf, pickerLabel } from "./elements.js";
import { textObject } from "./mrkdwn.js";

const text = (object) => h("div", { class: "text" }, object.type === "image" ? notDrawn("images") : textObject(object));
let inputsDrawn = 0;

function input(block) {
  const id = `input-${++inputsDrawn}`;
  const node = field(block.element);
  if (!node) return notDrawn(block.element.type);
  Object.assign(node, { id, name: block.block_id, required: !block.optional });
  node.dataset.identity = JSON.stringify([block.block_id, block.element.action_id]);
  node.setAttribute("aria-describedby", `${id}-error ${id}-hint`);
  return [
    h("div", {}, h("label", { for: id }, textObject(block.label)), block.optional && h("small", {}, " (optional)")),
    node,
    h("p", { id: `${id}-error`, class: "error", role: "alert" }),
    block.hint && h("p", { id: `${id}-hint`, class: "hint" }, textObject(block.hint)),
  ];
}

const BLOCKS = {
  header: (block) => h("h3", {}, textObject(block.text)),
  divider: () => h("hr"),
  context: (block) => block.elements.map(text),
  actions: (block, act) => block.elements.map((element) => controlElement(element, act)),
  input,
  section: (block, act) => [
    h(
      "div",
      { class: "section-text" },
      block.text && text(block.text),
      block.fields && h("div", { class: "fields" }, block.fields.map(text)),
    ),
    block.accessory && controlElement(block.accessory, act),
  ],
};

function labelsOf(element) {
  if (element.type === "button") return [element.text.text];
  if (["overflow", "static_select"].includes(element.type)) return optionsOf(element).map((option) => option.text.text);
  return ["users_select", "datepicker"].includes(element.type) ? [pickerLabel(element)] : [];
}

// `click` gets the label, and which of the controls with that label it was.
export function drawBlocks(blocks, click) {
  const controls = blocks.flatMap((block) => (block.type === "actions" ? block.elements : block.accessory ?? []));
  const act = (element, label, value) => {
    const before = controls.slice(0, controls.indexOf(element)).flatMap(labelsOf);
    return click({ label, value, nth: before.filter((each) => each === label).length });
  };
  return blocks.map((block) =>
    h("div", { class: `block ${block.type}` }, BLOCKS[block.type]?.(block, act) ?? notDrawn(block.type)));
}
