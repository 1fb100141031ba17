// Filters the cards and keeps long columns short. Without it the page shows every card.
"use strict";

const CARDS_AT_FIRST = 8;

/** @param {Element} report */
function enhance(report) {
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
      (!holder.value || card.dataset.holder === holder.value) &&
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

  /**
   * A link to a card opens it, even where a filter or a short column hides it.
   * @param {string} anchor
   */
  function reveal(anchor) {
    const card = document.getElementById(anchor.slice(1));
    if (!(card instanceof HTMLDetailsElement) || !report.contains(card)) return;
    card.open = true;
    if (!matches(card)) form.reset();
    update();
    card.scrollIntoView({ block: "center" });
    card.querySelector("summary")?.focus({ preventScroll: true });
  }

  for (const entry of columns) {
    entry.more.addEventListener("click", () => {
      entry.isWhole = !entry.isWhole;
      update();
    });
  }
  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  window.addEventListener("hashchange", () => reveal(location.hash));
  report.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    if (link?.getAttribute("href") === location.hash) reveal(location.hash);
  });
  form.hidden = false;
  update();
  reveal(location.hash);
}

document.querySelectorAll(".report").forEach(enhance);
