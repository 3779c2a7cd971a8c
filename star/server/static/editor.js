// The tag field with its suggestions, and the similar pages behind them.

import { call } from "./api.js";
import { element, linkTo, turns } from "./dom.js";
import { TagInput } from "./tag-input.js";

const SUGGESTIONS = 6;
const REASONS = 2;
const SIMILAR_PAGES = 6;
const DIGITS = [..."123456789"];

export class Editor {
  #nextTurn = turns();
  #tagByDigit = new Map();

  /** `describe` gives the page being tagged, or null. With `numbered`, each suggestion has a digit key. */
  constructor(view, { describe, onSubmit, numbered = false }) {
    Object.assign(this, { describe, numbered });
    this.field = new TagInput(`${view.id}-tags`, { onChange: () => this.update(), onSubmit });
    this.scale = element("span", { class: "muted" });
    this.list = element("ol", { class: "suggestions", "aria-label": "Suggested tags" });
    this.notes = element("ul", { class: "notes", "aria-live": "polite" });
    this.similar = view.querySelector(".similar");
    const heading = element("div", { class: "label-row" }, element("h2", {}, "Suggested"), this.scale);
    const suggested = element("div", { class: "field" }, heading, this.list, this.notes);
    view.querySelector(".editor").append(this.field.root, suggested);
    this.#show({ suggestions: [] });
  }

  /** Starts on another page. */
  reset(tags) {
    this.#nextTurn();
    this.#tagByDigit.clear();
    this.field.input.value = "";
    this.field.show(tags);
    this.#show({ suggestions: [] });
  }

  pressDigit(digit) {
    if (this.#tagByDigit.has(digit)) this.field.toggle(this.#tagByDigit.get(digit));
  }

  /** Asks again, and gives the answer. The server reads an untitled page only with `fetch`. */
  async update({ fetch = false } = {}) {
    const isLatest = this.#nextTurn();
    const page = this.describe();
    let answer = { suggestions: [], notes: ["Suggestions appear here as soon as there is an address or a title."] };
    if (page) {
      this.list.setAttribute("aria-busy", true);
      const options = { chosen: this.field.tags, limit: SUGGESTIONS, explain: true, fetch };
      answer = await call("POST", "suggest", { ...page, ...options }).catch((error) => ({
        suggestions: [],
        notes: [error.message],
      }));
    }
    if (isLatest()) this.#show(answer);
    return answer;
  }

  #show({ suggestions, calibrated, notes = [] }) {
    const focused = [...this.list.querySelectorAll("button")].indexOf(document.activeElement);
    const top = Math.max(1, ...suggestions.map(({ score }) => score));
    const digits = this.numbered ? this.#number(suggestions.map(({ tag }) => tag)) : new Map();
    this.list.setAttribute("aria-busy", false);
    this.list.replaceChildren(...suggestions.map((s) => this.#row(s, calibrated, top, digits.get(s.tag))));
    this.scale.textContent = !suggestions.length ? "" : calibrated ? "chance that you use it" : "score";
    this.notes.replaceChildren(...notes.map((note) => element("li", {}, note)));
    this.#showSimilar(suggestions);
    if (focused >= 0) this.list.querySelectorAll("button")[Math.min(focused, suggestions.length - 1)]?.focus();
  }

  /** A tag keeps its digit as the list changes, so that keys pressed in a row mean what was on the screen. */
  #number(tags) {
    const held = (digit) => this.#tagByDigit.get(digit);
    for (const tag of tags.filter((tag) => !DIGITS.some((digit) => held(digit) === tag))) {
      const unseen = DIGITS.filter((digit) => !tags.includes(held(digit)));
      const free = unseen.find((d) => !held(d)) ?? unseen.find((d) => !this.field.has(held(d))) ?? unseen[0];
      this.#tagByDigit.set(free, tag);
    }
    return new Map([...this.#tagByDigit].map(([digit, tag]) => [tag, digit]));
  }

  #row({ tag, score, new: isNew, reasons = [] }, calibrated, top, digit) {
    const bar = element("span", { class: "bar" });
    bar.style.setProperty("--share", `${(100 * score) / top}%`);
    const novelty = isNew && element("span", { class: "count" }, "new to you");
    const name = element("span", {}, element("bdi", { class: "name" }, tag), novelty);
    const strongest = reasons.slice(0, REASONS).join(" · ");
    const why = element("span", { class: "reasons", title: reasons.join("\n") }, strongest);
    const events = {
      onclick: (event) => {
        if (event.detail) event.currentTarget.blur(); // after a click, Enter must not add the next tag
        this.field.commit([tag]);
      },
      onmouseenter: () => this.#markSimilar(tag),
      onfocus: () => this.#markSimilar(tag),
      onmouseleave: () => this.#markSimilar(null),
      onblur: () => this.#markSimilar(null),
    };
    const mark = digit ? element("kbd", {}, digit) : element("span", { class: "plus", "aria-hidden": true }, "+");
    const figure = element("span", { class: "score" }, calibrated ? percent(score) : score.toFixed(2));
    return element("li", {}, element("button", { class: "suggestion", ...events }, mark, name, bar, figure, why));
  }

  #showSimilar(suggestions) {
    const pages = new Map();
    for (const { tag, neighbours = [] } of suggestions) {
      for (const neighbour of neighbours) {
        const name = neighbour.url || neighbour.resource || neighbour.title;
        const page = pages.get(name) ?? { ...neighbour, name, tags: new Set() };
        page.similarity = Math.max(page.similarity, neighbour.similarity);
        page.isOwn ||= neighbour.index === "personal";
        pages.set(name, page);
        page.tags.add(tag);
      }
    }
    this.pages = [...pages.values()].sort((a, b) => b.similarity - a.similarity).slice(0, SIMILAR_PAGES);
    const row = ({ url, title, name, isOwn, tags }) => {
      const source = `${isOwn ? "Yours" : "From others"} · ${[...tags].join(", ")}`;
      return element("li", {}, linkTo(url, title || name), element("span", { class: "muted" }, source));
    };
    const none = element("p", { class: "muted" }, "Tagged pages that lie behind the suggestions show here.");
    const content = this.pages.length ? element("ul", {}, ...this.pages.map(row)) : none;
    this.similar.replaceChildren(element("h2", {}, "Similar pages"), content);
  }

  #markSimilar(tag) {
    this.similar.querySelectorAll("li").forEach((row, i) => row.classList.toggle("behind", this.pages[i].tags.has(tag)));
  }
}

const percent = (chance) => (chance < 0.005 ? "<1%" : `${Math.min(99, Math.round(100 * chance))}%`);
