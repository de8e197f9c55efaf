// Keys, dialogs and preview frames. Every decision is a plain form post.
// It loads first, and the other scripts use its `one` and `all`.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const ticks = () => all("input[name=page]");

// WCAG 2.1.4: speech input and stray keys must not approve pages, so shortcuts can be turned off.
const SHORTCUTS = "seo-pipeline:shortcuts";
const shortcutsAreOff = () => localStorage.getItem(SHORTCUTS) === "off";

function openDialog(dialog) {
  const scope = one("select[name=scope]");
  if (scope) {
    const count = scope.selectedOptions[0].dataset.count ?? ticks().filter((t) => t.checked).length;
    if (!count) {
      scope.setCustomValidity("Tick some pages, or choose all of them here.");
      scope.reportValidity();
      scope.addEventListener("blur", () => scope.setCustomValidity(""), { once: true });
      return;
    }
    scope.setCustomValidity("");
    for (const choice of all("[data-whole-list]")) choice.hidden = scope.value !== "all";
    one("[data-chosen]", dialog).textContent = `${count} ${`${count}` === "1" ? "page" : "pages"}`;
  }
  // The bulk form holds three dialogs, and only the open one's field may count.
  for (const field of all("dialog textarea")) field.disabled = !dialog.contains(field);
  // Whatever was typed and then canceled must not go along with a later decision.
  for (const field of all("textarea", dialog)) field.value = field.defaultValue;
  for (const choice of all("[type=checkbox]", dialog)) choice.checked = choice.defaultChecked;
  dialog.showModal();
  (one("textarea", dialog) ?? one("[name=action]", dialog)).focus();
}

function moveInList(step) {
  const rows = all("[data-row]");
  const at = rows.indexOf(document.activeElement.closest("[data-row]"));
  const row = rows[Math.max(0, Math.min(rows.length - 1, at + step))];
  if (row) one("a", row).focus();
}

function onKey(event) {
  const dialog = one("dialog[open]");
  if (dialog) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) one("[name=action]", dialog).click();
    return;
  }
  // Enter on a tick would submit the bulk form by its first button, which approves.
  if (event.key === "Enter" && event.target.matches("#bulk input, #bulk select")) event.preventDefault();
  const typing = event.target.matches("textarea, input:not([type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || shortcutsAreOff()) return;
  const control = all("[data-key]").find((element) => element.dataset.key === event.key);
  if (event.key === "j" || event.key === "k") moveInList(event.key === "j" ? 1 : -1);
  else if (event.repeat) return; // a key that stays down must not approve page after page
  else if (event.key === "x") event.target.closest("[data-row]")?.querySelector("input")?.click();
  else if (control?.matches("input")) control.focus();
  else if (control) control.click();
  else return;
  event.preventDefault();
}

function onClick({ target }) {
  const opener = target.closest("[data-open]");
  if (opener) openDialog(document.getElementById(opener.dataset.open));
  if (target.matches("[data-skip]")) Object.assign(one("main"), { tabIndex: -1 }).focus();
  if (target.matches("[data-close]")) target.closest("dialog").close();
  if (target.matches("[data-all]")) for (const tick of ticks()) tick.checked = target.checked;
  if (target.matches("[data-all], input[name=page]")) one("select[name=scope]").value = "chosen";
  if (target.matches(".bar a[target]")) {
    for (const link of all(".bar a[target]")) link.setAttribute("aria-current", link === target);
  }
}

// A frame that is being decided on goes nowhere, and the keys work while it has the focus.
function keepOnItsPage(inner) {
  inner.addEventListener("keydown", onKey);
  inner.addEventListener("click", (event) => {
    const link = event.target.closest("a[href], area[href]");
    if (!link) return;
    event.preventDefault();
    if (/^https?:$/.test(link.protocol)) window.open(link.href, "_blank", "noopener,noreferrer");
  });
}

function onFrameLoad(frame) {
  const inner = frame.contentDocument;
  if (inner && frame.closest(".desk, dialog")) keepOnItsPage(inner);
  const address = one("input.address");
  if (!inner || !address || !inner.location.pathname.startsWith(address.dataset.prefix)) return;
  address.value = address.dataset.origin + inner.location.pathname.slice(address.dataset.prefix.length);
  const history = one("[data-history]");
  history.href = `${history.dataset.history}?${new URLSearchParams({ q: address.value })}`;
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
document.addEventListener("load", ({ target }) => target.matches?.("iframe") && onFrameLoad(target), true);
all("iframe").forEach(onFrameLoad); // one may have loaded before this script ran

const shortcuts = one("#shortcuts");
if (shortcuts) {
  shortcuts.checked = !shortcutsAreOff();
  shortcuts.addEventListener("change", () => localStorage.setItem(SHORTCUTS, shortcuts.checked ? "on" : "off"));
}
