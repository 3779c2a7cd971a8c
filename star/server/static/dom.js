// Everything is built from elements and text nodes, never from markup, so titles and tags stay text.

export const byId = (id) => document.getElementById(id);

export function element(name, attributes, ...children) {
  const made = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (attribute.startsWith("on")) made.addEventListener(attribute.slice(2), value);
    else made.setAttribute(attribute, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

export const isWebAddress = (url) => /^https?:\/\/\S/i.test(url);

/** A link only to the web: a stored address may be a script. */
export function linkTo(url, text) {
  if (!isWebAddress(url)) return element("span", {}, text);
  return element("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text);
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

let toastTimer;

export function toast(text, { failed = false, undo = null } = {}) {
  const box = byId("toast");
  box.classList.toggle("failed", failed);
  box.replaceChildren(text);
  if (undo) box.append(element("button", { onclick: undo }, "Undo"));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), failed || undo ? 10000 : 2500);
}

export function debounced(action, milliseconds = 180) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Each call starts a turn, and gives a test of whether it is still the latest: replies may overtake each other. */
export function turns() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
