// Filters the cards and keeps long columns short. Without it the page shows every card.
"use strict";

const CARDS_AT_FIRST = 8;

/**
 * @param {Element} report
 * @param {number} number
 */
function enhance(report, number) {
  // An empty board has no filters.
  const form = /** @type {HTMLFormElement} */ (report.querySelector(".filters"));
  if (!form) return;
  const [text, holder, sprint] = ["text", "holder", "sprint"].map(
    (name) => /** @type {HTMLInputElement | HTMLSelectElement} */ (form.elements.namedItem(name)),
  );
  const output = /** @type {HTMLElement} */ (form.querySelector("output"));
  const columns = [...report.querySelectorAll(".column")].map((column) => ({
    count: /** @type {HTMLElement} */ (column.querySelector(".count")),
    cards: [...column.querySelectorAll("details")],
    more: /** @type {HTMLElement} */ (column.querySelector("button")),
    isWhole: false,
  }));

  /** @param {HTMLElement} card */
  function matches(card) {
    const words = card.querySelector("summary")?.textContent?.toLowerCase() ?? "";
    return (
      text.value.toLowerCase().split(/\s+/).every((word) => words.includes(word)) &&
      (!holder.value || (card.dataset.holder ?? "").split("\n").includes(holder.value)) &&
      (!sprint.value || card.dataset.sprint === sprint.value)
    );
  }

  function update() {
    let total = 0;
    for (const { count, cards, more, isWhole } of columns) {
      let found = 0;
      for (const card of cards) {
        const isMatch = matches(card);
        found += Number(isMatch);
        card.hidden = !isMatch || (found > CARDS_AT_FIRST && !isWhole && !card.open);
      }
      count.textContent = String(found);
      more.hidden = found <= CARDS_AT_FIRST;
      more.textContent = isWhole ? "Show fewer" : `Show all ${found}`;
      total += found;
    }
    output.textContent = total === 1 ? "1 item" : `${total} items`;
  }

  // Each entry of the browser's history keeps its filters, so that Back brings back the cards with them.
  function remember() {
    history.replaceState({ ...history.state, [number]: [text.value, holder.value, sprint.value] }, "");
  }

  function recall() {
    const kept = history.state?.[number];
    if (kept) [text.value, holder.value, sprint.value] = kept;
    update();
    return Boolean(kept);
  }

  /**
   * A link to a card opens it, even where a filter or a short column hides it.
   * @param {string} anchor
   */
  function reveal(anchor) {
    const card = document.getElementById(anchor.slice(1));
    if (!(card instanceof HTMLDetailsElement) || !report.contains(card)) return;
    card.open = true;
    if (!matches(card)) form.reset();
    remember();
    update();
    card.scrollIntoView({ block: "center" });
    card.querySelector("summary")?.focus({ preventScroll: true });
  }

  for (const entry of columns) {
    entry.more.addEventListener("click", () => {
      entry.isWhole = !entry.isWhole;
      const hidden = entry.cards.filter((card) => card.hidden);
      update();
      // The button is now far below, so the keyboard goes on at the first card that has appeared.
      const next = hidden.find((card) => !card.hidden)?.querySelector("summary") ?? entry.more;
      next.focus();
      next.scrollIntoView({ block: "nearest" });
    });
  }
  form.addEventListener("input", () => {
    remember();
    update();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  const arrive = () => {
    if (!recall()) reveal(location.hash);
    remember();
  };
  window.addEventListener("hashchange", arrive);
  window.addEventListener("pageshow", recall);
  report.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (link?.getAttribute("href") === location.hash) reveal(location.hash);
  });
  form.hidden = false;
  arrive();
}

document.querySelectorAll(".report").forEach(enhance);
