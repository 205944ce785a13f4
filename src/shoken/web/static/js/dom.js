// Elements are built only here, and strings only ever become text nodes.

function build(create, name, attributes, children) {
  const [tag, ...classes] = name.split(".");
  const element = create(tag);
  if (attributes?.constructor !== Object) [attributes, children] = [{}, [attributes, children]];
  for (const [key, value] of Object.entries(attributes)) {
    if (value == null || (value === false && !key.startsWith("aria-"))) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "class") classes.push(value);
    else element.setAttribute(key, value);
  }
  if (classes.length) element.setAttribute("class", classes.join(" "));
  return fill(element, children);
}

/** h("a.big", { href }, child, ...). The attributes may be left out, and children that are false or null are. */
export const h = (name, attributes, ...children) =>
  build((tag) => document.createElement(tag), name, attributes, children);

export const svg = (name, attributes, ...children) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), name, attributes, children);

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

/** As `fill`, and the focus returns to the control with the same `data-focus`. */
export function refill(element, ...children) {
  const name = element.contains(document.activeElement) && document.activeElement.dataset.focus;
  fill(element, children);
  if (name) element.querySelector(`[data-focus="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
}

/** Scroll to what a click opened, if it starts too low to be seen, as it does in a narrow window. */
export function reveal(element) {
  if (element.getBoundingClientRect().top > innerHeight * 0.7) element.scrollIntoView({ block: "start" });
}

/** Wrap requests of one kind, so that an answer or a failure that a later request has overtaken never arrives. */
export function latestOnly() {
  let count = 0;
  return (promise) => {
    const own = ++count;
    const unless = (settle) => (value) => own === count && settle(value);
    return new Promise((resolve, reject) => promise.then(unless(resolve), unless(reject)));
  };
}

/** Whether a key belongs to an input method. Safari sends the Enter that ends a composition with only this code. */
export const isComposing = (event) =>
  event.isComposing || (event.keyCode === 229 && event.target.matches("input, textarea"));

/** A key as a command, also where an input method has made it full width or taken it. */
export const keyOf = ({ key, code }) =>
  (key === "Process" ? code.replace(/^(Key|Digit)/, "") : key.normalize("NFKC")).toUpperCase();

/** Handlers that call `changed` once typing has paused, and never on half-composed text. */
export function whenTyped(changed, delay = 250) {
  let timer;
  const wait = (event) => (clearTimeout(timer), event.isComposing || (timer = setTimeout(changed, delay)));
  return { oninput: wait, oncompositionend: wait };
}

let pressed = null;
addEventListener("pointerdown", (event) => {
  if (event.button) return;
  pressed ??= new Promise((resolve) => {
    const ended = new AbortController();
    const release = () => (ended.abort(), (pressed = null), setTimeout(resolve));
    for (const type of ["pointerup", "pointercancel", "blur"])
      addEventListener(type, release, { signal: ended.signal });
  });
});

/** Drawing again between a press and its release would lose the click or the drag. */
export const buttonReleased = () => pressed;
