// Sends the files, which the browser streams from disk, and shows the server's report.
const [form, file, more, columns, kept, progress, refusal, report] = [
  "upload", "file", "more", "columns", "kept", "progress", "refusal", "report",
].map((id) => document.getElementById(id));
const { name } = form.elements;
const ANSWERS = ["priority", "category", "assigned_team", "resolution"];

// A name that was typed is for the next import. Any other follows the file.
let isNameTyped = false;
let hasHadFile = false;
// Each change voids a preview that is still on its way.
let changes = 0;
// A field that an error moved beside the mapping, and the mark of where it belongs.
let lent = null;

const lines = (area) => area.value.split("\n").filter((line) => line.trim());

function asFilledIn() {
  const query = new URLSearchParams();
  const body = new FormData();
  for (const each of file.files) body.append("file", each);
  for (const [field, value] of new FormData(form)) {
    if (value instanceof File) value.name && body.append(field, value);
    else if (field.startsWith("map.")) query.append("map", `${field.slice(4)}=${value}`);
    else if (field === "leave_out") lines({ value }).forEach((line) => query.append(field, line));
    else if (value) query.set(field, value);
  }
  if (!query.has("map")) lines(columns).forEach((line) => query.append("map", line));
  lines(kept).forEach((line) => query.append("keep", line));
  return { query, body };
}

function choices() {
  const { query, body } = asFilledIn();
  return `${query} ${[...body.values()].map((each) => each.name)}`;
}

const cautions = () => [...report.querySelectorAll("[data-caution]")].map((each) => each.textContent);

function request(isPreview) {
  const { query, body } = asFilledIn();
  query.set("dry_run", isPreview);
  const headers = { "X-Form-Token": form.dataset.formToken };
  return fetch(`${form.action}?${query}`, { method: "POST", headers, body });
}

function takeBackField() {
  lent?.mark.replaceWith(lent.label);
  lent = null;
  document.getElementById("wanted")?.setAttribute("hidden", "");
  form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
}

function show(...parts) {
  takeBackField();
  refusal.replaceChildren();
  report.replaceChildren(...parts);
}

function clear() {
  changes += 1;
  show();
}

function askFor(field) {
  const wanted = document.getElementById("wanted");
  const control = { map: wanted ? null : columns, keep: kept }[field] ?? form.elements[field];
  if (!control?.closest) return;
  if (more.contains(control)) {
    more.open = true;
    if (wanted && control !== form.elements.sheet && control !== form.elements.encoding) {
      lent = { label: control.closest("label"), mark: document.createComment("") };
      lent.label.replaceWith(lent.mark);
      wanted.replaceChildren(lent.label);
      wanted.hidden = false;
    }
  }
  control.ariaInvalid = "true";
  control.focus({ preventScroll: true });
}

function refuse(alert, mapping, isPreview) {
  // After Import, the preview that was agreed to stays, so that one field can be put right.
  if (mapping && isPreview) show(mapping);
  else takeBackField();
  alert.className = "notice bad";
  refusal.replaceChildren(alert);
  askFor(alert.dataset.field);
  alert.scrollIntoView({ block: "center" });
}

function notYet() {
  const textContent = "Nothing is imported yet, as your change brought a warning. To go on, press Import again.";
  return Object.assign(document.createElement("p"), { className: "notice", textContent });
}

function accept(parts, isPreview) {
  show(...parts);
  if (!isPreview) isNameTyped = false;
  else if (report.querySelector("[data-unnamed]").dataset.unnamed) more.open = true;
  report.focus({ preventScroll: true });
  report.scrollIntoView();
}

// These decide which columns there are, or where they go, so the mapping on show is void.
for (const input of [file, columns, form.elements.sheet, form.elements.encoding, form.elements.delimiter]) {
  input.addEventListener("input", clear);
}

report.addEventListener("change", () => {
  const button = report.querySelector("[value=import]");
  const hasAnswer = ANSWERS.some((field) => form.elements[`map.${field}`]?.value);
  if (button) button.hidden = !hasAnswer;
});

name.addEventListener("input", () => (isNameTyped = name.value !== ""));

file.addEventListener("change", () => {
  if (!file.files.length) return;
  // What was said of the last file would be wrong for this one, and unseen in the fold.
  if (hasHadFile) more.querySelectorAll("[data-of-file]").forEach((each) => (each.value = ""));
  hasHadFile = true;
  if (isNameTyped) return;
  const stem = file.files[0].name.normalize().replace(/\.[^.]*$/, "");
  name.value = stem.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+/, "").slice(0, 100);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const wantsImport = event.submitter?.value === "import";
  // What has changed since the preview may bring a warning, which must come before the import.
  const isPreview = !wantsImport || choices() !== report.dataset.choices;
  const [changesThen, choicesThen, seen] = [changes, choices(), cautions()];
  form.ariaBusy = "true";
  progress.textContent = isPreview ? "Reading and checking the tickets…" : "Importing…";
  refusal.replaceChildren();
  try {
    const reply = await request(isPreview);
    const answer = new DOMParser().parseFromString(await reply.text(), "text/html");
    const alert = answer.querySelector("[role=alert]");
    progress.textContent = "";
    if (isPreview && changes !== changesThen) return;
    if (reply.ok) {
      const isAsSent = choices() === choicesThen;
      accept(answer.body.children, isPreview);
      report.dataset.choices = isAsSent ? choices() : "";
      if (wantsImport && isPreview) {
        if (cautions().every((each) => seen.includes(each))) {
          setTimeout(() => report.querySelector("[value=import]")?.click());
        } else {
          report.prepend(notYet());
          report.scrollIntoView();
        }
      }
    } else if (alert) {
      refuse(alert, answer.getElementById("mapping"), !wantsImport);
    } else {
      throw new Error(`the server answered ${reply.status}`);
    }
  } catch (error) {
    progress.textContent = `The upload failed: ${error.message}.`;
    progress.scrollIntoView({ block: "center" });
  } finally {
    form.ariaBusy = "false";
  }
});
