// Keeps a screen current while its <main> has data-refresh, the seconds between looks.
// A <main> with data-state is replaced whole when that changes. Any other is patched in place.

const keyOf = (node) => [node.nodeName, node.id, node.classList?.item(0), node.getAttribute?.("href")].join();

// Changes only what differs, so that focus, open details and a screen reader's place all stay.
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "tabindex" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = next;
    // Text never looks ahead, or it would carry off the elements on the way.
    while (match && child.nodeType === Node.ELEMENT_NODE && keyOf(match) !== keyOf(child)) match = match.nextSibling;
    if (!match || keyOf(match) !== keyOf(child)) {
      old.insertBefore(child, next);
      continue;
    }
    while (next !== match) next = drop(next);
    patch(match, child);
    next = match.nextSibling;
  }
  while (next) next = drop(next);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function patchMain(main, fresh) {
  const focused = document.activeElement;
  patch(main, fresh);
  // Its link may have moved to another row of a list.
  if (!focused.isConnected && focused.href) all("a", main).find((link) => link.href === focused.href)?.focus();
}

// Its frames must load again, and its forms must not change under someone who is using them.
function replaceMain(main, fresh) {
  const inUse = one("dialog[open]") || !getSelection().isCollapsed;
  if (inUse || fresh.dataset.state === main.dataset.state) return;
  const focusedKey = document.activeElement.dataset.key;
  main.replaceWith(fresh);
  if (focusedKey) one(`[data-key="${focusedKey}"]`, fresh)?.focus();
}

async function update(main) {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  if (response.redirected) return location.assign(response.url);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (one("#screens")) patch(one("#screens"), one("#screens", fresh));
  ("state" in main.dataset ? replaceMain : patchMain)(main, one("main", fresh));
}

async function refresh() {
  const main = one("main[data-refresh]");
  if (!main) return;
  await new Promise((resume) => setTimeout(resume, 1000 * main.dataset.refresh));
  try {
    if (!document.hidden) await update(main);
    document.body.classList.remove("offline");
  } catch {
    document.body.classList.add("offline");
  }
  refresh();
}

refresh();
