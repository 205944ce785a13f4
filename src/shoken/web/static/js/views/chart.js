// Size against time, with a line for each lesion that was measured.

import { h, svg } from "../dom.js";
import { millimetres, t } from "../i18n.js";
import { entryOf, reportAddress } from "../state.js";

const [WIDTH, HEIGHT] = [1000, 290];
const [LEFT, RIGHT, TOP, BOTTOM] = [44, 780, 22, 256];
const [DATE_WIDTH, NAME_HEIGHT, NAME_LENGTH] = [84, 18, 14];

export const colourOf = ({ lesion }) => `colour-${(lesion - 1) % 8}`;
const sized = (lesion) => lesion.points.filter((point) => point.size_mm != null);

/** The axis for each lesion's sizes. It is logarithmic where one large lesion would flatten the rest. */
function scaleOf(series) {
  const peaks = series.map((sizes) => Math.max(...sizes));
  const largest = Math.max(...peaks, 4);
  if (largest > 3 * Math.min(...peaks) && largest > 15) {
    const steps = [0.1, 1, 10, 100, 1000].flatMap((power) => [power, 2 * power, 5 * power]);
    const least = Math.max(Math.min(...series.flat()), steps[0]);
    const levels = steps.filter((_, at) => !(steps[at + 1] <= least) && !(steps[at - 1] >= largest));
    const share = (size) => Math.log(Math.max(size, levels[0]) / levels[0]) / Math.log(levels.at(-1) / levels[0]);
    return { levels, share, logarithmic: true };
  }
  const step = [1, 2, 5, 10, 20, 50, 100].find((step) => largest / step < 6) ?? Math.ceil(largest / 5);
  const levels = Array.from({ length: Math.floor(largest / step) + 2 }, (_, index) => index * step);
  return { levels, share: (size) => size / levels.at(-1) };
}

export function chart(lesions, studies, chosen) {
  const measured = lesions.filter((lesion) => sized(lesion).length);
  if (!measured.length) return null;
  const days = [...new Set(studies.map(({ date }) => date))];
  const [first, last] = [days[0], days.at(-1)].map(Date.parse);
  const x = (date) =>
    LEFT + 36 + (last > first ? (Date.parse(date) - first) / (last - first) : 0.5) * (RIGHT - LEFT - 72);
  const { levels, share, logarithmic } = scaleOf(measured.map((lesion) => sized(lesion).map((point) => point.size_mm)));
  const y = (size) => BOTTOM - share(size) * (BOTTOM - TOP);

  /** Lesions of one size in one study stand side by side, so that neither hides the other. */
  function place(lesion, { date, size_mm }) {
    const equal = measured.filter((other) =>
      sized(other).some((point) => point.date === date && Math.abs(y(point.size_mm) - y(size_mm)) < 4),
    );
    const shift = (equal.indexOf(lesion) - (equal.length - 1) / 2) * Math.min(1, 4 / equal.length);
    return [x(date) + shift * 10, y(size_mm) + shift * 5];
  }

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
      const [cx, cy] = place(lesion, point);
      const said = `${point.date}  ${millimetres(point.size_mm)}\n${point.sentence}`;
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
      svg("polyline", { points: points.map((point) => place(lesion, point)).join(" ") }),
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
    h("h3", t("chart"), logarithmic && h("small", t("chart.logarithmic"))),
    svg("svg.chart", attributes, svg("g.axes", levels.map(level), days.map(day)), chosenLast.map(curve)),
  );
}
