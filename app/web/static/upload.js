// Sends the file as the request's body, so that it streams, and shows the server's report.
const [form, file, columns, progress, refusal, report] = [
  "upload", "file", "columns", "progress", "refusal", "report",
].map((id) => document.getElementById(id));

function options(isPreview) {
  const query = new URLSearchParams({ filename: file.files[0].name, dry_run: isPreview });
  const typed = columns.value.split("\n").filter((line) => line.trim());
  for (const [name, value] of new FormData(form)) {
    if (name.startsWith("map.")) query.append("map", `${name.slice(4)}=${value}`);
    else if (value) query.set(name, value);
  }
  if (!query.has("map")) typed.forEach((line) => query.append("map", line));
  return query;
}

function clear() {
  refusal.replaceChildren();
  report.replaceChildren();
}

// These decide which columns there are, or where they go, so the mapping on show is void.
for (const input of [file, columns, form.elements.sheet, form.elements.encoding]) {
  input.addEventListener("input", clear);
}

file.addEventListener("change", () => {
  const stem = file.files[0]?.name.replace(/\.[^.]*$/, "") ?? "";
  form.elements.name.value ||= stem.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+/, "");
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  const isPreview = event.submitter?.value !== "import";
  form.ariaBusy = "true";
  progress.textContent = isPreview ? "Reading the file…" : "Importing…";
  refusal.replaceChildren();
  try {
    const reply = await fetch(`${form.action}?${options(isPreview)}`, {
      method: "POST",
      headers: { "X-Form-Token": form.dataset.formToken },
      body: file.files[0],
    });
    const answer = new DOMParser().parseFromString(await reply.text(), "text/html");
    const alert = answer.querySelector("[role=alert]");
    if (reply.ok) {
      report.replaceChildren(...answer.body.children);
      report.focus();
    } else if (alert) {
      alert.className = "notice bad";
      refusal.replaceChildren(alert);
      alert.scrollIntoView({ block: "center" });
    } else {
      throw new Error(`the server answered ${reply.status}`);
    }
    progress.textContent = "";
  } catch (error) {
    progress.textContent = `The upload failed: ${error.message}.`;
  } finally {
    form.ariaBusy = "false";
  }
});
