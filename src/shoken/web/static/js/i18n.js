import en from "./strings/en.js";
import ja from "./strings/ja.js";
import zh from "./strings/zh.js";

const STRINGS = { ja, zh, en };
export const LANGUAGES = { ja: "日本語", zh: "中文", en: "English" };

const wanted = [localStorage.getItem("language"), ...navigator.languages.map((code) => code.slice(0, 2))];
export let language = wanted.find((code) => code in STRINGS) ?? "en";

export function setLanguage(code) {
  localStorage.setItem("language", (language = code));
}

export const has = (key) => key in STRINGS[language];

/** The string with {0}, {1}... filled in. "{0|s}" is an English plural ending. */
export function t(key, ...values) {
  if (!has(key)) console.error(`No string for ${key}`);
  return (STRINGS[language][key] ?? key).replace(/\{(\d)(\|s)?\}/g, (_, index, plural) => {
    const value = values[index];
    if (plural) return value === 1 ? "" : "s";
    return typeof value === "number" ? value.toLocaleString(language) : value;
  });
}

export const millimetres = (size) => (size == null ? "" : `${size} mm`);

/** A label of a scheme in the interface's language, as far as it is known. */
export function labelName(name, english) {
  if (has(`label.${name}`)) return t(`label.${name}`);
  return language === "zh" ? name : english || name;
}
