// Shows the result of an edit as it is typed, and what saving it would do.

const SAVE_LABELS = { publishes: "Save and publish", review: "Save for review" };
const TONES = { publishes: "good", may_publish: "warn", review: "warn", fails: "bad", refused: "bad" };
const UNKNOWN = { message: "The result cannot be shown just now. Saving can publish this page." };
let typing;
let asked = 0;

function showResult(dialog, result) {
  const outcome = one("[data-outcome]", dialog);
  outcome.dataset.untouched ??= outcome.textContent;
  outcome.textContent = result.message ?? outcome.dataset.untouched;
  outcome.parentElement.className = `outlook ${TONES[result.outcome] ?? ""}`;
  one("[name=action]", dialog).textContent = SAVE_LABELS[result.outcome] ?? "Save";
  const items = (result.findings ?? []).map(({ field, message }) =>
    Object.assign(document.createElement("li"), { textContent: `${field}: ${message}` }),
  );
  one("[data-findings]", dialog).replaceChildren(...items);
  if (!result.html) return;
  one("[data-title]", dialog).textContent = result.title;
  one("[data-description]", dialog).textContent = result.description;
  // The frame keeps its sandbox and its content security policy.
  const frame = one("iframe", dialog);
  const fill = () => (frame.contentDocument.documentElement.innerHTML = result.html);
  if (frame.dataset.loaded) fill();
  else frame.addEventListener("load", fill, { once: true });
}

function showUnchanged(dialog) {
  showResult(dialog, {});
  for (const name of ["title", "description"]) {
    one(`[data-${name}]`, dialog).textContent = one(`[name=${name}]`, dialog).defaultValue;
  }
  const frame = one("iframe", dialog);
  delete frame.dataset.loaded;
  frame.addEventListener("load", () => (frame.dataset.loaded = "yes"), { once: true });
  frame.contentWindow.location.replace(frame.dataset.src);
}

async function askForResult(dialog) {
  const turn = ++asked;
  if (all("textarea", dialog).every((field) => field.value === field.defaultValue)) return showUnchanged(dialog);
  const body = new URLSearchParams(new FormData(one("form", dialog)));
  const answer = fetch(dialog.dataset.result, { method: "POST", body }).then((response) => response.json());
  const result = await answer.catch(() => UNKNOWN);
  if (turn === asked) showResult(dialog, result);
}

// This runs after console.js has opened the dialog.
document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-open=edit]");
  if (!opener) return;
  const dialog = one("#edit");
  asked++;
  showUnchanged(dialog);
  if (!opener.matches("[data-with-offered]")) return;
  for (const offered of all("[data-for]", opener.closest(".notice"))) {
    const field = all("textarea", dialog).find(({ name }) => name === offered.dataset.for);
    if (field) field.value = offered.value;
  }
  askForResult(dialog);
});

document.addEventListener("input", ({ target }) => {
  const dialog = target.closest("#edit");
  if (!dialog) return;
  asked++;
  showResult(dialog, { message: "Checking. Saving can publish this page." });
  clearTimeout(typing);
  typing = setTimeout(() => askForResult(dialog), 300);
});
