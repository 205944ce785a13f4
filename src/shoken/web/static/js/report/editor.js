// Correcting a stored report. The server works out the findings and labels again after each change.

import { post } from "../api.js";
import { buttonReleased, fill, h, latestOnly, refill } from "../dom.js";
import { t } from "../i18n.js";
import { entitiesOf, findingList, revealFinding } from "./findings.js";
import { actionOf, inspector } from "./inspector.js";
import { labelSwitches } from "./labels.js";
import { annotationOf, reachedFrom } from "./marks.js";
import { lesionAt, lighting } from "./reader.js";
import { createText } from "./text.js";

/** `onchange` is called whenever the draft may have changed. */
export function editor(report, draft, onchange) {
  const latest = latestOnly();
  const [controls, findings, switches] = [h("div.inspector"), h("div"), h("div")];
  const labels = h(
    "details.card.labels",
    { open: !!report.record.labels },
    h("summary", h("h3", t("labels"), h("small", report.scheme.name))),
    switches,
  );
  const side = h("div.side", report.record.labels ? [labels, findings] : [findings, labels]);
  let [preview, previewed, wanted] = [report.record, null, null];
  // A record with corrected labels does not have those that its marks would give.
  if (!draft.first.labels && draft.revision === report.revision) previewed = draft.first.marks;

  const text = createText(report.record, (picked, dragged) =>
    act(() => {
      if (draft.source && !picked?.label) return void (draft.linking = null);
      if (dragged) draft.select(picked);
      else draft.span = picked ?? null;
      if (draft.source) draft.link();
      getSelection().removeAllRanges();
    }),
  );

  /** Labels follow the marks until somebody corrects them. */
  const labelsNow = () => draft.now.labels ?? preview.certainty ?? {};
  const setLabels = (labels) => (draft.commit({ labels }), draw());

  const headOf = (lesion) => preview.entities[entitiesOf(preview, lesion)[0]];

  function draw() {
    const { marks, mark, source, orphans } = draft;
    const finding = (source ?? mark) && reachedFrom(marks, source ?? mark).find(({ label }) => label === "finding");
    const lesion =
      preview.lesions?.includes(wanted) && mark?.start === headOf(wanted).start
        ? wanted
        : (lesionAt(preview, mark?.start) ?? lesionAt(preview, finding?.start));
    const { links } = lighting(preview, lesion, marks);
    const own = marks
      .flatMap(({ id, targets }) => targets.map((to) => [id, to]))
      .filter((pair) => pair.includes((source ?? mark)?.id));
    const classOf = (other) =>
      [
        other === mark && "chosen",
        other === source && "lit",
        orphans.includes(other) && "orphan",
        source && other !== source && !draft.canLink(other) && "dim",
      ]
        .filter(Boolean)
        .join(" ");
    text.show({
      marks,
      links: [...new Map([...links, ...own].map((pair) => [String(pair), pair])).values()],
      span: !mark && draft.span,
      classOf,
    });
    fill(controls, inspector(draft, report.record.language, act));
    fill(
      findings,
      findingList(preview, lesion, (next) => act(() => ([wanted, draft.span] = [next, headOf(next)]))),
    );
    refill(
      switches,
      h(
        "label.fixing",
        h("input", {
          type: "checkbox",
          checked: !!draft.now.labels,
          onchange: (event) => setLabels(event.target.checked ? labelsNow() : null),
          "data-focus": "fixing",
        }),
        t("labels.fix"),
      ),
      labelSwitches(report.scheme, labelsNow(), setLabels),
    );
    onchange();
  }

  async function act(change) {
    change(draft);
    draw();
    text.focus();
    text.reveal();
    if (!report.record.labels) revealFinding(side); // labels stay in sight, where there are any
    if (previewed === draft.marks) return;
    previewed = draft.marks;
    preview = await latest(
      post(`/reports/${report.report_key}/preview`, annotationOf(previewed)).finally(buttonReleased),
    );
    draw();
  }

  return Object.assign(h("div.report.editing", h("section.card.text", text.element, controls), side), {
    reveal: () => act(() => {}),
    onkey(event) {
      const action = event.key === "Enter" ? draft.source && (() => draft.link()) : actionOf(event);
      if (!action) return;
      event.preventDefault();
      act(action);
    },
  });
}
