// What every screen shares: skipping to the content, the switch for shortcuts, and live screens.

(() => {
  const SETTING = "seo-pipeline:shortcuts";
  const shortcutsAreOff = () => localStorage.getItem(SETTING) === "off";

  // WCAG 2.1.4: speech input and stray keys must not approve pages. The key still types.
  function muteShortcut(event) {
    const isSingle = event.key?.length === 1 && !(event.ctrlKey || event.metaKey || event.altKey);
    if (isSingle && shortcutsAreOff()) event.stopImmediatePropagation();
  }
  addEventListener("keydown", muteShortcut, true);
  // Shortcuts also work while the focus is in a preview.
  document.addEventListener("load", ({ target }) => {
    target.contentDocument?.defaultView.addEventListener("keydown", muteShortcut, true);
  }, true);

  const toggle = document.getElementById("shortcuts");
  if (toggle) {
    toggle.checked = !shortcutsAreOff();
    toggle.addEventListener("change", () => localStorage.setItem(SETTING, toggle.checked ? "on" : "off"));
  }

  document.querySelector("[data-skip]")?.addEventListener("click", () => {
    const main = document.querySelector("main");
    main.tabIndex = -1;
    main.focus();
  });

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

  async function update(main) {
    const response = await fetch(location.href);
    if (!response.ok) throw new Error(response.statusText);
    if (response.redirected) return location.assign(response.url);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const focused = document.activeElement;
    patch(main, fresh.querySelector("main"));
    const screens = document.getElementById("screens");
    if (screens) patch(screens, fresh.getElementById("screens"));
    // Its link may have moved to another row of a list.
    if (!focused.isConnected && focused.href) [...main.querySelectorAll("a")].find((link) => link.href === focused.href)?.focus();
  }

  async function keepLive(main) {
    await new Promise((resume) => setTimeout(resume, 1000 * main.dataset.live));
    try {
      if (!document.hidden) await update(main);
      document.body.classList.remove("offline");
    } catch {
      document.body.classList.add("offline");
    }
    keepLive(main);
  }

  const live = document.querySelector("main[data-live]");
  if (live) keepLive(live);
})();
