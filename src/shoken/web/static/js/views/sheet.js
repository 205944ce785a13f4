// Pages that the server lays out, as it does for their files: a tag, its attributes, and its children.

import { h, svg } from "../dom.js";
import { reportAddress, state } from "../state.js";

function build(tree, make) {
  if (typeof tree === "string") return tree;
  const [tag, attributes, ...children] = tree;
  if (tag === "svg") make = svg;
  const built = children.map((child) => build(child, make));
  const entry = { key: Number(attributes["data-report"]), number: Number(attributes["data-number"]) || null };
  if (!entry.key) return make(tag, attributes, built);
  const onclick = () => (state.queue = { from: location.hash, entries: [entry] });
  return h("a", { ...attributes, href: reportAddress(entry), onclick }, built);
}

export const sheet = (tree) => h("section.card", build(tree, h));
