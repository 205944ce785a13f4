import { h } from "../dom.js";
import { language } from "../i18n.js";

/** Han characters take another shape in each language, and a row does not say which it is in. */
export const languageOf = (text) => (/[ぁ-ヿ]/.test(text) ? "ja" : /[，见约侧叶发结纹脉]/.test(text) ? "zh" : language);

/** A sentence with its finding marked, unless the word occurs in it twice. */
export function sentence({ sentence, finding, certainty }) {
  const parts = finding && sentence ? sentence.split(finding) : [];
  const kind = certainty === "no_other" ? "absent" : certainty;
  return h(
    "span",
    { lang: languageOf(sentence) },
    parts.length === 2 ? [parts[0], h("mark.finding", { class: kind }, finding), parts[1]] : sentence,
  );
}
