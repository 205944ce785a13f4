// The frame of the page, and the choice of view from the address.

import { adoptToken, get, post } from "./api.js";
import { fill, h, isComposing, latestOnly } from "./dom.js";
import { LANGUAGES, language, setLanguage, t } from "./i18n.js";
import { reportAddress, state } from "./state.js";
import { apiView } from "./views/api.js";
import { overviewView } from "./views/overview.js";
import { followupView } from "./views/followup.js";
import { pasteView } from "./views/paste.js";
import { reportView } from "./views/report.js";
import { reportsView } from "./views/reports.js";
import { responseView } from "./views/response.js";
import { searchView } from "./views/search.js";
import { stageView } from "./views/stage.js";
import { timelineView } from "./views/timeline.js";
import { validateView } from "./views/validate.js";
import { noDatabaseView, signInView } from "./views/waiting.js";
import { errorNote, select, toast } from "./widgets.js";

const VIEWS = {
  paste: pasteView,
  search: searchView,
  timeline: timelineView,
  followup: followupView,
  response: responseView,
  stage: stageView,
  reports: reportsView,
  report: reportView,
  overview: overviewView,
  validate: validateView,
  api: apiView,
};
const TABS = ["paste", "search", "timeline", "response", "stage", "followup", "reports", "overview", "validate"];
const NEEDS_DATABASE = ["response", "search", "timeline", "followup", "reports", "report", "overview", "validate"];
const [top, main, foot] = ["top", "view", "foot"].map((id) => document.getElementById(id));
history.scrollRestoration = "manual";
const latest = latestOnly();
/** How far each view was scrolled, for the way back from a report. */
const scrolled = new Map();
let conceptsLanguage, shown, linkRefused;

async function takeSecret() {
  const [, kind, secret] = location.hash.match(/^#(token|ticket)=(.+)/) ?? [];
  if (!kind) return;
  history.replaceState(null, "", "/");
  const { token } = kind === "token" ? { token: secret } : await post("/session", { ticket: secret }).catch(() => ({}));
  linkRefused = !(token && (await adoptToken(token)));
}

function drawFrame(name) {
  document.documentElement.lang = language;
  const current = name === "report" ? state.queue.from.split("/")[1] : name;
  const link = (tab) => h("a", { href: `#/${tab}`, "aria-current": tab === current && "page" }, t(`tab.${tab}`));
  const unsaved = [...state.drafts].filter(
    ([key, draft]) => draft.changed && location.hash.split("/")[2] !== String(key),
  );
  const onchange = (event) => (setLanguage(event.target.value), show());
  fill(
    top,
    h("a.brand", { href: "#/" }, h("img", { src: "/icon.svg", alt: "" }), "shoken"),
    h("nav", TABS.map(link)),
    unsaved.map(([key, draft]) =>
      h("a.badge.suspected", { href: reportAddress({ key }) }, t("unsaved.report", draft.id)),
    ),
    h("span.faint.database", state.about?.database),
    select(Object.entries(LANGUAGES), language, { onchange, "aria-label": t("language") }),
  );
  fill(foot, h("span", t("caution")), h("a", { href: "#/api" }, "API"));
}

async function build() {
  await takeSecret();
  const [, asked, ...numbers] = location.hash.split("/");
  if (asked === "api") return [asked, await apiView()];
  state.about ??= await get("/about");
  const { database } = state.about;
  if (conceptsLanguage !== language) {
    // The shipped names come at once; the database's own may have to wait for a load.
    const path = `/concepts?language=${language}`;
    [state.concepts, conceptsLanguage] = [await get(path), language];
    if (database)
      get(`${path}&stored=true`).then(
        (all) => path.endsWith(language) && (state.concepts = all),
        () => {},
      );
  }
  const name = Object.hasOwn(VIEWS, asked) ? asked : database ? "search" : "paste";
  if (!database && NEEDS_DATABASE.includes(name)) return [name, noDatabaseView()];
  return [name, await VIEWS[name](...numbers.map(Number))];
}

async function show() {
  const failed = (error) => [null, error.code === "token" ? signInView(show, linkRefused) : errorNote(error)];
  const [name, view] = await latest(build().catch(failed));
  drawFrame(name);
  fill(main, (shown = view));
  scrollTo(0, name === "report" ? 0 : (scrolled.get(location.hash) ?? 0));
  view.onshown?.();
}

addEventListener("hashchange", (event) => (scrolled.set(new URL(event.oldURL).hash, scrollY), show()));
addEventListener("keydown", (event) => isComposing(event) || shown?.onkey?.(event));
addEventListener(
  "beforeunload",
  (event) => [...state.drafts.values()].some((draft) => draft.changed) && event.preventDefault(),
);
// A file dropped beside its target would replace the page.
for (const type of ["dragover", "drop"])
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.code === "token") fill(main, (shown = signInView(show)));
  else toast(errorNote(event.reason), 10);
});
show();
