// The report's text with its marks, and arrows for the links between some of them.

import { fill, h, svg } from "../dom.js";
import { t } from "../i18n.js";
import { classOf } from "./marks.js";

const HEADING =
  /^\s*(?:[【\[［<＜〈《■●◆#＃]|[^\s。，、]{2,10}[:：]|\S{0,4}(?:所見|所见|診断|诊断|印象|目的)\S{0,2}\s)/;
const LEGEND = ["finding", "segment", "measurement_result", "characteristics", "temporal_change", "diagnosis"];

export function legend() {
  const signs = ["suspected", "absent"].map((sign) => h("mark.finding", { class: sign }, t(`certainty.${sign}`)));
  return h(
    "p.legend",
    LEGEND.map((label) => h("mark", { class: label }, t(`type.${label}`))),
    signs,
    h("mark.advice", t("type.advice")),
  );
}

/** `onpick` gets the mark that was clicked, or the stretch that was dragged over, or nothing. */
export function createText(record, onpick) {
  const characters = [...record.text];
  const text = h("div.report-text", {
    lang: record.language,
    tabindex: 0,
    role: "group",
    "aria-label": t("report.text"),
  });
  const arrows = svg("svg.arrows", { "aria-hidden": true });
  let shown = { marks: [], links: [] };
  let nodes = new Map();

  function offsetOf(node, offset) {
    const range = new Range();
    range.selectNodeContents(text);
    const side = range.comparePoint(node, offset);
    if (side) return side < 0 ? 0 : characters.length;
    range.setEnd(node, offset);
    return [...range.toString()].length;
  }

  // A drag may end outside the text.
  text.addEventListener(
    "mousedown",
    (down) => down.button || addEventListener("mouseup", () => pick(down.target), { once: true }),
  );

  function pick(target) {
    const selection = getSelection();
    if (selection.isCollapsed)
      return onpick(
        shown.marks.find((mark) => nodes.get(mark.id)?.contains(target)),
        false,
      );
    const range = selection.getRangeAt(0);
    const span = {
      start: offsetOf(range.startContainer, range.startOffset),
      end: offsetOf(range.endContainer, range.endOffset),
    };
    if (span.start < span.end) onpick(span, true);
  }

  function plain(start, end) {
    const piece = (from, to) => characters.slice(from, to).join("");
    const { span } = shown;
    if (!span || span.end <= start || end <= span.start) return piece(start, end);
    const [from, to] = [Math.max(start, span.start), Math.min(end, span.end)];
    return [piece(start, from), h("span.picked", piece(from, to)), piece(to, end)];
  }

  function marked(start, end) {
    const parts = [];
    for (const mark of shown.marks.filter((mark) => start <= mark.start && mark.start < end)) {
      const attributes = { class: `${classOf(mark)} ${shown.classOf(mark)}`, title: t(`type.${mark.label}`) };
      nodes.set(mark.id, h("mark", attributes, plain(mark.start, mark.end)));
      parts.push(plain(start, mark.start), nodes.get(mark.id));
      start = mark.end;
    }
    return [parts, plain(start, Math.max(start, end))];
  }

  function sections() {
    const parts = [];
    let at = 0;
    for (const section of record.sections ?? []) {
      // Sections that came as columns have no heading in the text, so they are given one.
      const bare = record.sections.length > 1 && !HEADING.test(characters.slice(at, section.start + 20).join(""));
      const end = shown.marks.reduce(
        (last, mark) => (mark.start < section.end ? Math.max(last, mark.end) : last),
        section.end,
      );
      const attributes = { class: section.label, "data-heading": bare && t(`section.${section.label}`) };
      parts.push(h("span", { class: bare && "gap" }, marked(at, section.start)));
      parts.push(h("span.section", attributes, marked(Math.max(at, section.start), end)));
      at = end;
    }
    return [parts, marked(at, characters.length)];
  }

  function drawArrows() {
    const origin = arrows.getBoundingClientRect();
    const drawn = shown.links.flatMap(([from, to]) => {
      const [a, b] = [from, to].map((id) => nodes.get(id)?.getClientRects()[0]);
      if (!a || !b) return [];
      const line = Math.abs(a.top - b.top) < a.height / 2 ? 0 : Math.sign(b.top - a.top);
      const lean =
        Math.sign(a.left - b.left) * Math.min(b.width / 2 - 3, 3 + 500 / (30 + Math.abs(a.left - b.left)) ** 0.85);
      const [x1, x2] = [a.left + a.width / 2 - origin.left, b.left + b.width / 2 + lean - origin.left];
      const [y1, y2] = [(line > 0 ? a.bottom : a.top) - origin.top, (line < 0 ? b.bottom : b.top) - origin.top];
      const [lift, into] = [Math.min(21, 11 + Math.abs(x2 - x1) / 22), line < 0 ? 1 : -1];
      const curve = `M${x1} ${y1} C${x1} ${y1 + (line > 0 ? lift : -lift)} ${x2} ${y2 + into * lift} ${x2} ${y2 + into * 4}`;
      const group = svg("g", svg("path", { d: curve }), svg("path.head", { d: `M${x2} ${y2} l-3 ${into * 5} h6 z` }));
      group.style.setProperty("--hue", getComputedStyle(nodes.get(from)).getPropertyValue("--hue"));
      return [group];
    });
    fill(arrows, drawn);
  }
  new ResizeObserver(drawArrows).observe(text);

  return {
    element: h("div.text-frame", text, arrows),
    focus: () => text.focus({ preventScroll: true }),
    reveal: () => (text.querySelector(".picked, .chosen") ?? text.querySelector(".lit"))?.scrollIntoView({ block: "nearest" }),
    /** { marks, links: pairs of ids, span: a stretch to show as selected, classOf: more classes for a mark } */
    show(what) {
      [shown, nodes] = [what, new Map()];
      fill(text, sections());
      drawArrows();
    },
  };
}
