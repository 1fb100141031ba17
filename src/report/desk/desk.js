// Follows the board, and keeps the reader's place and what they have typed. The desk works without it.
"use strict";

const SECONDS_BETWEEN_LOOKS = 2;
const FIELDS = "textarea, select, input:not([type=hidden], [type=checkbox])";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */

/** @param {string} selector */
const one = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** The browser keeps the key for this port alone, for knock.js and for pages that were opened before this start. */
let key = new URL(location.href).searchParams.get("key") ?? "";
let isKeyKept = true;
try {
  localStorage.setItem("key", key);
} catch {
  isKeyKept = false;
}

/** @param {string} address */
function withKey(address) {
  const whole = new URL(address, location.href);
  if (isKeyKept) key = localStorage.getItem("key") ?? key;
  whole.searchParams.set("key", key);
  return whole;
}

/** An address to keep or to pass on. The key and the reply are for this visit. @param {string} address */
function bare(address) {
  const whole = new URL(address);
  whole.searchParams.delete("reply");
  if (isKeyKept) whole.searchParams.delete("key");
  return whole;
}

/** @param {ParentNode} within */
const expectations = (within) => /** @type {HTMLInputElement[]} */ ([...within.querySelectorAll("[name=expect]")]);

/** @param {ParentNode} within */
const storyIn = (within) => within.querySelector("[data-story]")?.getAttribute("data-story");

/** @param {HTMLElement} main */
const commitIn = (main) => main.dataset.commit ?? "";

/** What identifies an element from one version of the page to the next. @param {Element} element */
const identity = (element) =>
  [element.closest("[id]")?.id, element.tagName, ...["name", "href"].map((name) => element.getAttribute(name))].join() +
  (element.matches("button, summary") ? element.textContent : "");

/** @param {Field} field */
function isTyped(field) {
  const isChanged =
    field instanceof HTMLSelectElement
      ? field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected))
      : field.value !== field.defaultValue;
  return isChanged || (field.value !== "" && field.matches("textarea, [data-kept]"));
}

/** The version of the story that the reader has seen, and the commit that had it. */
let seen = { story: storyIn(document), commit: commitIn(one("main")) };
let isPointerDown = false;

/** @param {HTMLElement} next */
function replaceMain(next) {
  const main = one("main");
  const twins = new Map([...next.querySelectorAll("a, button, details, summary, " + FIELDS)].map((it) => [identity(it), it]));
  const focused = document.activeElement;
  const caret = focused instanceof HTMLTextAreaElement || focused instanceof HTMLInputElement ? focused : null;
  const [start, end] = [caret?.selectionStart ?? null, caret?.selectionEnd ?? null];
  for (const field of /** @type {NodeListOf<Field>} */ (main.querySelectorAll(FIELDS))) {
    if (!isTyped(field)) continue;
    const twin = /** @type {Field | undefined} */ (twins.get(identity(field)));
    if (twin) twin.value = field.value;
    // The story has moved on and has no such form any more, but the words are not thrown away.
    else if (field instanceof HTMLTextAreaElement) next.querySelector("#decisions")?.append(field.closest("label") ?? field);
  }
  for (const details of main.querySelectorAll("details")) {
    twins.get(identity(details))?.toggleAttribute("open", details.open);
  }
  // A button must not accept a version that arrived a moment before the click.
  const isUnseen = storyIn(next) !== seen.story;
  if (!isUnseen) seen.commit = commitIn(next);
  for (const field of expectations(next)) field.value = seen.commit;

  const [x, y] = [scrollX, scrollY];
  main.replaceWith(next);
  one("#changed").hidden = !isUnseen;
  scrollTo(x, y);
  const focus = focused && (twins.get(identity(focused)) ?? focused);
  if (focus instanceof HTMLElement && next.contains(focus)) focus.focus({ preventScroll: true });
  if (start !== null && (focus instanceof HTMLTextAreaElement || focus instanceof HTMLInputElement)) {
    focus.setSelectionRange(start, end);
  }
}

const isInUse = () => isPointerDown || Boolean(document.querySelector("[aria-busy]"));

async function look() {
  const answer = await fetch(withKey("/version"));
  if (!answer.ok) throw new Error("refused");
  if ((await answer.text()) === one("main").dataset.version || isInUse()) return;
  const page = new DOMParser().parseFromString(await (await fetch(withKey(location.href))).text(), "text/html");
  const next = page.querySelector("main");
  if (!next || isInUse()) return;
  document.title = page.title;
  replaceMain(document.adoptNode(next));
}

async function follow() {
  // The inbox's title counts what waits, so that page keeps looking from a tab in the background.
  if (!document.hidden || location.pathname === "/") {
    one("#gone").hidden = await look().then(() => true, () => false);
  }
  setTimeout(follow, SECONDS_BETWEEN_LOOKS * 1000 * (document.hidden && location.pathname === "/" ? 15 : 1));
}

one("#changed button").addEventListener("click", () => {
  seen = { story: storyIn(document), commit: commitIn(one("main")) };
  for (const field of expectations(document)) field.value = seen.commit;
  one("#changed").hidden = true;
});
document.addEventListener("submit", (event) => {
  if (document.querySelector("[aria-busy]")) event.preventDefault();
  else /** @type {Element} */ (event.target).setAttribute("aria-busy", "true");
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) look().catch(() => {});
});
document.addEventListener("pointerdown", () => (isPointerDown = true));
for (const name of ["pointerup", "pointercancel", "pointermove"]) {
  document.addEventListener(name, (event) => (isPointerDown = /** @type {PointerEvent} */ (event).buttons !== 0));
}
window.addEventListener("pageshow", () => document.querySelector("[aria-busy]")?.removeAttribute("aria-busy"));

// What a person copies has no key: neither the address bar, nor a link.
window.addEventListener("pageshow", () => history.replaceState(null, "", bare(location.href)));
document.addEventListener("contextmenu", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (link?.origin === location.origin) link.href = bare(link.href).href;
});
// Back then leads straight to this page, and to the reader's place in it.
window.addEventListener("beforeunload", () => history.replaceState(null, "", withKey(location.href)));
follow();
