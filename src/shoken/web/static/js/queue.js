// The list that a report was opened from, which goes on past the page of it that was shown.

import { entryOf, reportAddress } from "./state.js";
import { PAGE } from "./widgets.js";

const MOST = 10_000;

/** `queue` has `entries` and, if they are a page of a longer list, its `offset`, the `total` and `load(page)`. */
export function placeIn(queue, entry) {
  const index = () => queue.entries.map(reportAddress).lastIndexOf(reportAddress(entry));
  const position = (queue.offset ?? 0) + index();
  const total = queue.total ?? queue.entries.length;

  /** Reviewed reports may have left the list, so its pages have shifted: fetch widely, and add what is new. */
  async function extend(step) {
    const known = new Set(queue.entries.map(reportAddress));
    const end = step > 0 ? queue.offset + queue.entries.length + PAGE : queue.offset;
    const offset = Math.max(0, step > 0 ? queue.offset : end - PAGE, end - MOST);
    const rows = await queue.load({ offset, limit: end - offset });
    const fresh = rows.map(entryOf).filter((other) => !known.has(reportAddress(other)));
    queue.entries = step > 0 ? [...queue.entries, ...fresh] : [...fresh, ...queue.entries];
    if (step < 0) queue.offset = offset;
  }

  /** Neighbours with the same address, such as one report's labels, are one stop. */
  function neighbour(step) {
    const side = step > 0 ? queue.entries.slice(index()) : queue.entries.slice(0, index()).reverse();
    return side.find((other) => reportAddress(other) !== reportAddress(entry));
  }

  const has = (step) => index() >= 0 && position + step >= 0 && position + step < total;
  return {
    label: index() >= 0 && total > 1 && `${position + 1} / ${total}`,
    has,
    /** Whether there was one to go to. It does nothing unless the user is still `here()`. */
    async go(step, here) {
      if (has(step) && !neighbour(step) && queue.load) await extend(step);
      const next = has(step) && neighbour(step);
      if (next && here()) location.replace(reportAddress(next));
      return !!next;
    },
  };
}
