// Filters the cards and keeps long columns short. Without it the page shows every card.
"use strict";

const CARDS_AT_FIRST = 8;

function enhance(report) {
  const form = report.querySelector(".filters");
  if (!form) return;
  const { text, holder, sprint } = form.elements;
  const columns = [...report.querySelectorAll(".column")].map((column) => ({
    column,
    cards: [...column.querySelectorAll("details")],
    more: column.querySelector("button"),
    isWhole: false,
  }));

  function matches(card) {
    const words = card.firstElementChild.textContent.toLowerCase();
    return (
      text.value.toLowerCase().split(/\s+/).every((word) => words.includes(word)) &&
      (!holder.value || card.dataset.holder === holder.value) &&
      (!sprint.value || card.dataset.sprint === sprint.value)
    );
  }

  function update() {
    let total = 0;
    for (const { column, cards, more, isWhole } of columns) {
      let found = 0;
      for (const card of cards) {
        const isMatch = matches(card);
        found += Number(isMatch);
        card.hidden = !isMatch || (found > CARDS_AT_FIRST && !isWhole && !card.open);
      }
      column.querySelector(".count").textContent = found;
      more.hidden = found <= CARDS_AT_FIRST;
      more.textContent = isWhole ? "Show fewer" : `Show all ${found}`;
      total += found;
    }
    form.querySelector("output").textContent = total === 1 ? "1 item" : `${total} items`;
  }

  // A link to a card opens it, even where a filter or a short column hides it.
  function reveal(anchor) {
    const card = document.getElementById(anchor.slice(1));
    if (!card?.matches("details") || !report.contains(card)) return;
    card.open = true;
    if (!matches(card)) form.reset();
    update();
    card.scrollIntoView({ block: "center" });
    card.firstElementChild.focus({ preventScroll: true });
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
    if (event.target.closest("a")?.getAttribute("href") === location.hash) reveal(location.hash);
  });
  form.hidden = false;
  update();
  reveal(location.hash);
}

document.querySelectorAll(".report").forEach(enhance);
