// A field of tags as chips, with completion.

import { call } from "./api.js";
import { counted, element, turns } from "./dom.js";

const keyOf = (tag) => tag.normalize("NFKC").toLowerCase();

export class TagInput {
  tags = [];
  #completions = [];
  #active = -1;
  #nextTurn = turns();

  /** `onSubmit` is called for Enter in the empty field. */
  constructor(id, { onChange, onSubmit }) {
    Object.assign(this, { onChange, onSubmit });
    this.chips = element("ul", { "aria-label": "Chosen tags" });
    this.list = element("ul", { id: `${id}-completions`, class: "completions", role: "listbox", hidden: "" });
    this.input = element("input", {
      id,
      role: "combobox",
      "aria-controls": this.list.id,
      "aria-autocomplete": "list",
      "aria-expanded": false,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: false,
      placeholder: "Type a tag",
      oninput: () => this.#typed(),
      onkeydown: (event) => this.#pressed(event),
      onblur: () => this.#offer([]),
    });
    const box = element("div", { class: "tags", onclick: () => this.input.focus() }, this.chips, this.input);
    this.root = element("div", { class: "field" }, element("label", { for: id }, "Tags"), box, this.list);
  }

  has = (tag) => this.tags.some((other) => keyOf(other) === keyOf(tag));

  /** Shows these tags, without telling `onChange`. */
  show(tags) {
    this.tags = [];
    for (const tag of tags) if (tag.trim() && !this.has(tag.trim())) this.tags.push(tag.trim());
    const chip = (tag) => {
      const onclick = (event) => (event.stopPropagation(), this.toggle(tag));
      const remove = element("button", { "aria-label": `Remove ${tag}`, tabindex: -1, onclick }, "×");
      return element("li", { class: "chip" }, element("bdi", {}, tag), remove);
    };
    this.chips.replaceChildren(...this.tags.map(chip));
  }

  toggle(tag) {
    this.show(this.has(tag) ? this.tags.filter((other) => keyOf(other) !== keyOf(tag)) : [...this.tags, tag]);
    this.onChange();
  }

  /** Turns what is typed, or the given tags, into chips. */
  commit(tags = [this.input.value], rest = "") {
    const before = this.tags.length;
    this.input.value = rest;
    this.#offer([]);
    this.show([...this.tags, ...tags]);
    if (this.tags.length > before) this.onChange();
  }

  async #typed() {
    const parts = this.input.value.split(/[,，]/);
    if (parts.length > 1) this.commit(parts.slice(0, -1), parts.at(-1).trimStart());
    const prefix = this.input.value.trimStart();
    if (!prefix) return this.#offer([]);
    this.#highlight(-1);
    const isLatest = this.#nextTurn();
    const { suggestions } = await call("GET", "tags", { prefix, limit: 12 });
    if (isLatest()) this.#offer(suggestions.filter(({ tag }) => !this.has(tag)).slice(0, 7));
  }

  #offer(completions) {
    this.#nextTurn();
    this.#completions = completions;
    const option = ({ tag, score, new: isNew }, index) => {
      const onmousedown = (event) => (event.preventDefault(), this.commit([tag]));
      const uses = element("span", { class: "muted" }, counted(score, "use") + (isNew ? " by others" : ""));
      const attributes = { id: `${this.list.id}-${index}`, role: "option", onmousedown };
      return element("li", attributes, element("bdi", {}, tag), uses);
    };
    this.list.replaceChildren(...completions.map(option));
    this.list.hidden = !completions.length;
    this.input.setAttribute("aria-expanded", !this.list.hidden);
    this.#highlight(-1);
  }

  #highlight(index) {
    this.#active = index;
    [...this.list.children].forEach((option, i) => option.setAttribute("aria-selected", i === index));
    this.input.setAttribute("aria-activedescendant", this.list.children[index]?.id ?? "");
  }

  #pressed(event) {
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    const typed = this.input.value.trim();
    const count = this.#completions.length;
    const chosen = this.#completions[this.#active]?.tag;
    if (event.key === "ArrowDown" && count) this.#highlight((this.#active + 1) % count);
    else if (event.key === "ArrowUp" && count) this.#highlight((Math.max(this.#active, 0) + count - 1) % count);
    else if (event.key === "Tab" && count && !event.shiftKey) this.commit([chosen ?? this.#completions[0].tag]);
    else if (event.key === "Enter" && typed) this.commit([chosen ?? typed]);
    else if (event.key === "Enter" && !event.repeat) this.onSubmit();
    else if (event.key === "Escape" && count) this.#offer([]);
    else if (event.key === "Backspace" && !this.input.value && this.tags.length && !event.repeat) {
      this.toggle(this.tags.at(-1));
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
