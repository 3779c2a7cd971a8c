// The third view: import and export.

import { request, session } from "./api.js";
import { byId, counted, element, toast } from "./dom.js";

const FIGURES = ["added", "updated", "unchanged", "untagged", "skipped"];
const [input, drop, outcome] = ["file", "drop", "imported"].map(byId);

async function importFile(file) {
  outcome.replaceChildren(element("p", { class: "muted" }, `Importing ${file.name}…`));
  input.disabled = true;
  try {
    const options = { user: session.user, name: file.name, folders_as_tags: byId("folders").checked };
    const response = await request("POST", "import", options, file);
    showSummary(await response.json());
    dispatchEvent(new Event("imported"));
  } catch (error) {
    outcome.replaceChildren(element("p", { class: "fault" }, `Nothing was imported. ${error.message}`));
  } finally {
    input.disabled = false;
    input.value = "";
  }
}

function showSummary(summary) {
  const figure = (name) => element("li", {}, element("strong", {}, summary[name].toLocaleString("en")), ` ${name}`);
  outcome.replaceChildren(element("ul", { class: "figures" }, ...FIGURES.map(figure)));
  if (summary.problems.length) {
    outcome.append(element("ul", { class: "problems" }, ...summary.problems.map((text) => element("li", {}, text))));
  }
  if (summary.untagged) outcome.append(element("a", { href: "#backlog" }, "Tag the untagged ones →"));
}

async function exportAs(format) {
  const response = await request("GET", "export", { user: session.user, format });
  // As plain bytes, so that the browser cannot show the file as a page of this site.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  element("a", { href, download: `star.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
  const leftOut = Number(response.headers.get("X-Left-Out"));
  if (leftOut) toast(`Left out: ${counted(leftOut, "post")} without a web address`, { failed: true });
}

export function open() {
  const whose = session.user ? `All posts of “${session.user}”` : "Every user's posts";
  byId("export-scope").textContent = `${whose}, private ones too.`;
}

input.onchange = () => input.files[0] && importFile(input.files[0]);
input.ondragenter = () => drop.classList.add("over");
input.ondragleave = input.ondrop = () => drop.classList.remove("over");
for (const button of document.querySelectorAll("[data-format]")) button.onclick = () => exportAs(button.dataset.format);
