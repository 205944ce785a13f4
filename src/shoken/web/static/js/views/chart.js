// Size against time, with a line for each lesion that was measured.

import { h, svg } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { entryOf, reportAddress } from "../state.js";

const [WIDTH, HEIGHT] = [1000, 290];
const [LEFT, RIGHT, TOP, BOTTOM] = [44, 780, 22, 256];
const [DATE_WIDTH, NAME_HEIGHT, NAME_LENGTH] = [84, 18, 14];

export const colourOf = ({ lesion }) => `colour-${(lesion - 1) % 8}`;
const sized = (lesion) => lesion.points.filter((point) => point.size_mm != null);

export function chart(lesions, studies, chosen) {
  const measured = lesions.filter((lesion) => sized(lesion).length);
  if (!measured.length) return null;
  const days = [...new Set(studies.map(({ date }) => date))];
  const [first, last] = [days[0], days.at(-1)].map(Date.parse);
  const x = (date) =>
    LEFT + 36 + (last > first ? (Date.parse(date) - first) / (last - first) : 0.5) * (RIGHT - LEFT - 72);
  const largest = Math.max(...measured.flatMap(sized).map((point) => point.size_mm), 4);
  const step = [1, 2, 5, 10, 20, 50, 100].find((step) => largest / step < 6) ?? Math.ceil(largest / 5);
  const levels = Array.from({ length: Math.floor(largest / step) + 2 }, (_, index) => index * step);
  const y = (size) => BOTTOM - (size / levels.at(-1)) * (BOTTOM - TOP);

  const level = (size) => [
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(size), y2: y(size) }),
    svg("text", { x: LEFT - 8, y: y(size) + 4, "text-anchor": "end" }, String(size)),
  ];
  let free = 0;
  function day(date) {
    const fits = x(date) >= free;
    if (fits) free = x(date) + DATE_WIDTH;
    return [
      svg("line.day", { x1: x(date), x2: x(date), y1: TOP, y2: BOTTOM + 5 }),
      fits && svg("text", { x: x(date), y: BOTTOM + 22, "text-anchor": "middle" }, date),
    ];
  }

  // Names stand at the height of each line's end, moved down as far as keeps them apart.
  const heights = new Map();
  let floor = 0;
  for (const lesion of [...measured].sort((a, b) => sized(b).at(-1).size_mm - sized(a).at(-1).size_mm)) {
    heights.set(lesion, (floor = Math.max(floor + NAME_HEIGHT, y(sized(lesion).at(-1).size_mm) + 4)));
  }

  function curve(lesion) {
    const points = sized(lesion);
    const dot = (point) => {
      const [cx, cy, said] = [
        x(point.date),
        y(point.size_mm),
        `${point.date}  ${millimetres(point.size_mm)}\n${point.sentence}`,
      ];
      const value =
        lesion === chosen && svg("text.value", { x: cx, y: cy - 11, "text-anchor": "middle" }, String(point.size_mm));
      return svg(
        "a",
        { href: reportAddress(entryOf(point)) },
        svg("title", said),
        svg("circle", { cx, cy, r: 5, class: point.size_shared && "shared" }),
        value,
      );
    };
    const name = [...[lesion.site_text, lesion.finding].filter(Boolean).join(" ")];
    return svg(
      "g.curve",
      { class: `${colourOf(lesion)} ${lesion === chosen ? "chosen" : ""}` },
      svg("polyline", { points: points.map((point) => `${x(point.date)},${y(point.size_mm)}`).join(" ") }),
      points.map(dot),
      svg(
        "text",
        { x: RIGHT + 10, y: heights.get(lesion) },
        `${lesion.lesion}  ${name.slice(0, NAME_LENGTH).join("")}${name.length > NAME_LENGTH ? "…" : ""}`,
      ),
    );
  }

  const chosenLast = [...measured].sort((a, b) => (a === chosen) - (b === chosen));
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${Math.max(HEIGHT, floor + 10)}`,
    role: "group",
    "aria-label": t("chart"),
  };
  return h(
    "section.card",
    h("h3", t("chart")),
    svg("svg.chart", attributes, svg("g.axes", levels.map(level), days.map(day)), chosenLast.map(curve)),
  );
}
