"""usage: desk.py ADDRESS FOLDER PICTURES. Uses the desk that desk.sh opened. PICTURES may be empty."""

import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urljoin

from playwright.sync_api import Page, expect, sync_playwright

ADDRESS, FOLDER, PICTURES = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
KEY = ADDRESS.split("key=")[1]
PAGES = {"inbox": "/", "review": "/story/WB-003", "markup": "/story/WB-004", "columns": "/board", "flow": "/flow"}


def run(clone: str, *command: str) -> str:
    return subprocess.run(command, cwd=FOLDER / clone, check=True, text=True, stdout=subprocess.PIPE).stdout


def landed(story: str) -> str:
    return run("shop.git", "git", "show", f"main:kanban/stories/{story}.md")


def visit(page: Page, path: str) -> None:
    page.goto(urljoin(ADDRESS, f"{path}?key={KEY}"))


def every_page_fits_and_runs_nothing(page: Page) -> None:
    for name, path in PAGES.items():
        visit(page, path)
        if name == "columns":
            page.get_by_text("Plan", exact=True).first.click()
        assert page.evaluate("window.injected") is None
        assert [page.locator(tag).count() for tag in ("script", "img", '[href^="javascript"]')] == [1, 0, 0]
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} is wider than {width}"
            for scheme in ("dark", "light") if PICTURES else ():
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=f"{PICTURES}/{name}-{width}-{scheme}.png", full_page=True)


def a_story_changes_under_the_page(page: Page) -> None:
    page.set_viewport_size({"width": 1280, "height": 400})
    visit(page, "/")
    page.get_by_role("link", name="WB-003").click()
    reason = page.get_by_label("Reason")
    reason.fill("Half a tho")
    position = page.evaluate("scrollY")
    run("agent-b", "kanban-guard", "note", "1", "-m", "Another story")
    expect(page.locator("footer")).to_contain_text(run("shop.git", "git", "rev-parse", "main")[:7])
    assert page.evaluate("scrollY") == position > 0
    expect(page.locator("#changed")).to_be_hidden()

    run("agent-a", "kanban-guard", "note", "3", "--evidence", "One test is skipped.")
    expect(page.locator("#changed")).to_be_visible()
    page.keyboard.type("ught")
    page.get_by_role("button", name="Accept and merge").click()
    expect(page.locator("pre.notice.bad")).to_be_visible()
    expect(reason).to_have_value("Half a thought")
    assert "status: in-review" in landed("WB-003")

    run("agent-a", "kanban-guard", "note", "3", "--evidence", "It runs again.")
    page.get_by_role("button", name="I have read it again").click()
    page.get_by_role("button", name="Accept and merge").dblclick()
    expect(page.locator(".notice.good")).to_contain_text("WB-003")
    assert "accepted_by: lead" in landed("WB-003") and landed("WB-003").count("Half a thought") == 1
    assert "Counter" in run("shop.git", "git", "show", "main:report.py")


def the_keyboard_sends_a_story_back(page: Page) -> None:
    visit(page, "/story/WB-004")
    page.get_by_label("Reason").fill("Escape the markup")
    while page.locator(":focus").inner_text() != "Send back":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".notice.good")).to_be_visible()
    assert "status: in-progress" in landed("WB-004") and "Escape the markup" in landed("WB-004")


def a_filter_has_an_address(page: Page) -> None:
    visit(page, "/board")
    page.get_by_label("Holder").select_option("agent-b")
    page.get_by_role("button", name="Filter").click()
    page.locator(".card > a").click()
    page.go_back()
    expect(page.get_by_label("Holder")).to_have_value("agent-b")
    expect(page.locator(".card")).to_have_count(1)


def a_card_is_planned_while_the_board_moves(page: Page) -> None:
    visit(page, "/board")
    card = page.locator("#card-WB-001")
    card.get_by_text("Plan", exact=True).click()
    card.get_by_label("Points").select_option("8")
    run("agent-b", "kanban-guard", "note", "4", "-m", "Another story")
    expect(page.locator("footer")).to_contain_text(run("shop.git", "git", "rev-parse", "main")[:7])
    card.get_by_role("button", name="Save").click()
    expect(page.locator(".notice.good")).to_contain_text("WB-001")
    expect(page.locator("h1")).to_have_text("Board")
    assert "points: 8" in landed("WB-001")


def back_returns_to_the_same_place(page: Page) -> None:
    page.set_viewport_size({"width": 360, "height": 400})
    visit(page, "/board")
    link = page.locator(".card > a").last
    link.scroll_into_view_if_needed()
    position = page.evaluate("scrollY")
    link.click()
    expect(page.locator("h1")).to_contain_text("WB-")
    page.go_back()
    expect(page).to_have_url(urljoin(ADDRESS, "/board"))
    assert page.evaluate("scrollY") == position > 0


def a_copied_address_has_no_key_and_opens_in_this_browser_only(page: Page) -> None:
    visit(page, "/board")
    link = page.locator("#card-WB-003 > a")
    link.dispatch_event("contextmenu")
    copied = urljoin(ADDRESS, "/story/WB-003")
    expect(link).to_have_attribute("href", copied)
    for address in (copied, f"{copied}?key=of-an-earlier-start"):
        page.goto(address)
        expect(page.locator("h1")).to_contain_text("WB-003")
        expect(page).to_have_url(copied)
    assert page.context.browser
    stranger = page.context.browser.new_page()
    stranger.goto(copied)
    expect(stranger.locator("body")).to_contain_text("Open the address")


def another_local_server_learns_nothing(page: Page) -> None:
    """The lead follows a story's link to a server on another port, and then opens the desk's own paths there."""
    heard: list[str] = []

    class Preview(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            heard.append(f"{self.requestline}\n{self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>Preview</h1>")

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Preview)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    preview = f"http://127.0.0.1:{server.server_port}"
    run("agent-b", "kanban-guard", "note", "4", "--evidence", f"It runs at <{preview}/demo>")
    visit(page, "/story/WB-004")
    page.get_by_role("link", name=preview).click()
    for path in PAGES.values():
        expect(page.locator("h1")).to_have_text("Preview")
        heard.append(
            page.evaluate("JSON.stringify([document.referrer, document.cookie, localStorage, sessionStorage])")
        )
        page.goto(preview + path)
    server.shutdown()
    assert heard[0].startswith("GET /demo") and KEY not in "".join(heard), heard
    assert page.context.cookies() == []


def the_remote_dies_and_returns(page: Page) -> None:
    visit(page, "/board")
    page.get_by_text("New story").click()
    page.get_by_label("Title").fill("Print the labels")
    (FOLDER / "shop.git").rename(FOLDER / "away.git")
    expect(page.locator("main .notice")).to_contain_text("This is the board as it was")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("pre.notice.bad")).to_be_visible()
    (FOLDER / "away.git").rename(FOLDER / "shop.git")
    expect(page.locator("main .notice")).to_have_count(0)
    page.get_by_role("button", name="Add").click()
    expect(page.locator("h1")).to_have_text("WB-005 Print the labels")
    assert "title: Print the labels" in landed("WB-005")


def main() -> None:
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests: list[str] = []
        errors: list[str] = []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.goto(ADDRESS)
        expect(page).to_have_title("(3) Inbox · kanban-guard")
        expect(page).to_have_url(urljoin(ADDRESS, "/"))
        every_page_fits_and_runs_nothing(page)
        a_story_changes_under_the_page(page)
        the_keyboard_sends_a_story_back(page)
        a_filter_has_an_address(page)
        a_card_is_planned_while_the_board_moves(page)
        back_returns_to_the_same_place(page)
        the_remote_dies_and_returns(page)
        elsewhere = [url for url in requests if not url.startswith(urljoin(ADDRESS, "/"))]
        assert (elsewhere, errors) == ([], []), (elsewhere, errors)
        a_copied_address_has_no_key_and_opens_in_this_browser_only(page)
        another_local_server_learns_nothing(page)


if __name__ == "__main__":
    main()
