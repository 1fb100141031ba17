"""usage: page.py FOLDER PICTURES. Checks the pages that page.sh wrote. PICTURES may be empty."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

FOLDER, PICTURES = Path(sys.argv[1]), sys.argv[2]
WIDTHS = {"phone": 360, "desktop": 1280}
CARDS = {"empty": 0, "small": 5, "hostile": 40, "large": 2000, "chain": 5}
BROKEN_LINKS = """[...document.querySelectorAll('[href^="#"]')]
    .filter(link => !document.getElementById(link.getAttribute('href').slice(1))).length"""

ARROWS_BEHIND_NODES = """[...document.querySelectorAll('.arrow')].filter(arrow =>
    [...arrow.ownerSVGElement.querySelectorAll('.node')].some(node => [...Array(40).keys()].some(step =>
        node.isPointInFill(arrow.getPointAtLength(2 + step / 40 * (arrow.getTotalLength() - 24)))))).length"""


def fits_every_screen(page: Page, name: str) -> None:
    backgrounds = set()
    for screen, width in WIDTHS.items():
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} is wider than a {screen}"
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            if PICTURES:
                page.screenshot(path=f"{PICTURES}/{name}-{screen}-{scheme}.png", full_page=True)
    assert len(backgrounds) == 2, backgrounds


def titles_stay_text(page: Page) -> None:
    assert page.evaluate("window.injected") is None
    assert [page.locator(tag).count() for tag in ("script", "style", "img")] == [1, 1, 0]
    expect(page.locator("summary").filter(has_text="WB-005")).to_contain_text("</script><script>window.injected")
    expect(page.locator("#item-WB-004 summary")).to_contain_text("W" * 500)


def filters_narrow_the_board(page: Page) -> None:
    shown = page.locator(".card:not([hidden])")
    page.get_by_label("Text").fill("wb-1234")
    expect(shown).to_have_count(1)
    expect(page.locator("output")).to_have_text("1 item")
    page.get_by_label("Text").fill("")
    for label, value in (("Holder", "agent-b"), ("Sprint", "2026-S02")):
        page.get_by_label(label).last.select_option(value)
        expected = page.locator(f'details[data-{label.lower()}="{value}"]').count()
        expect(page.locator("output")).to_have_text(f"{expected} items")
        assert 0 < shown.count() == shown.and_(page.locator(f'[data-{label.lower()}="{value}"]')).count()
        page.get_by_label(label).last.select_option("")


def the_keyboard_reaches_a_hidden_card(page: Page) -> None:
    page.get_by_label("Text").fill("nothing is called so")
    page.locator("nav a").last.focus()
    page.keyboard.press("Tab")
    item = page.locator("a:focus").inner_text()
    page.keyboard.press("Enter")
    expect(page.locator("details[open] summary:focus")).to_contain_text(item)
    expect(page.locator("details[open] li").last).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("details[open]")).to_have_count(0)


def nothing_is_out_of_reach(page: Page) -> None:
    waits = sum(int(part.split(": ")[1]) for part in page.locator(".panel .bar span").inner_text().split(" · "))
    page.locator(".more summary").click()
    expect(page.locator(".alerts li:visible")).to_have_count(waits)
    page.locator(".more summary").click()
    page.get_by_role("button", name="Show all").first.focus()
    page.keyboard.press("Enter")
    expect(page.locator(".column").first.locator("summary").nth(8)).to_be_focused()
    expect(page.locator(":focus")).to_be_in_viewport()


def back_brings_the_filters_with_their_cards(page: Page) -> None:
    page.get_by_label("Text").fill("wb-1234")
    page.locator(".alerts a").nth(3).click()
    expect(page.locator("output")).to_have_text("2000 items")
    page.go_back()
    expect(page.get_by_label("Text")).to_have_value("wb-1234")
    expect(page.locator(".card:not([hidden])")).to_have_count(1)
    page.get_by_label("Text").fill("")


def check(browser: Browser, name: str) -> None:
    path, page = FOLDER / f"{name}.html", browser.new_page()
    requests: list[str] = []
    errors: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(path.as_uri())
    assert path.stat().st_size < 2_000_000, path.stat().st_size
    assert (page.locator(".card").count(), page.locator("figure").count()) == (CARDS[name], 6 if CARDS[name] else 0)
    assert page.evaluate(BROKEN_LINKS) == 0
    assert page.evaluate(ARROWS_BEHIND_NODES) == 0
    fits_every_screen(page, name)
    if name == "hostile":
        titles_stay_text(page)
    if name == "large":
        filters_narrow_the_board(page)
        the_keyboard_reaches_a_hidden_card(page)
        back_brings_the_filters_with_their_cards(page)
        nothing_is_out_of_reach(page)
    assert (requests, errors) == ([path.as_uri()], []), (requests, errors)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in CARDS:
            check(browser, name)


if __name__ == "__main__":
    main()
