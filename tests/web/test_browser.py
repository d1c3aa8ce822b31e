import shutil
from datetime import timedelta

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from crowdtape.records import HEALTH
from crowdtape.web.pages import PAGES

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium,
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )


@pytest.fixture
def page(browser, shared, serve):
    """A tab in Tokyo, which must meet no error in a script and ask no other host for anything."""
    faults, asked = [], []
    with serve(shared) as client:
        url = str(client.base_url)
        tab = browser.new_page(base_url=url, timezone_id="Asia/Tokyo", locale="en-GB")
        tab.set_default_timeout(60_000)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", lambda request: asked.append(request.url))
        yield tab
        tab.close()
    assert not faults
    assert all(each.startswith(url) for each in asked)


def test_strangers_words_stay_text_and_times_are_local(page):
    page.goto("/")
    expect(page.locator(".headline").nth(1)).to_contain_text("<img src=x onerror=")
    expect(page.locator("#chart-curves .legendtext").nth(1)).to_contain_text("2. <img src=x")
    expect(page.locator("#ranking time").first).to_have_text("5 Mar 2024, 20:55")
    page.locator(".headline").nth(1).click()
    expect(page.locator("h1")).to_contain_text("<script>")
    assert page.evaluate("window.hacked") is None


def test_the_page_updates_without_losing_scroll_sort_or_typing(page, share):
    page.set_viewport_size({"width": 1000, "height": 400})
    page.goto("/")
    page.get_by_role("link", name="Authors").click()
    expect(page.locator("#chart-curves .legendtext")).to_have_count(3)
    page.get_by_label("Search headlines").fill("half a wo")
    page.evaluate("scrollTo(0, 200)")
    share("https://small.example/a", 20, after=30)
    expect(page.locator(".headline").first).to_have_text("Miners move to Kenya")
    expect(page.locator("#chart-curves .legendtext").first).to_contain_text("Miners")
    expect(page.locator("th[aria-sort]")).to_have_text("Authors")
    expect(page.get_by_label("Search headlines")).to_have_value("half a wo")
    assert page.evaluate("scrollY") == 200


def test_the_time_control_works_by_keyboard_and_lives_in_the_url(page):
    page.goto("/?by=authors")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    page.get_by_label("As of").fill("2024-03-05T21:03")
    page.keyboard.press("Enter")
    expect(page).to_have_url("/?by=authors&as_of=2024-03-05T12%3A03Z")
    expect(page.locator("#ranking td.number").nth(1)).to_have_text("4")
    page.get_by_role("link", name="Sources").click()
    expect(page.locator("#banners")).to_contain_text("known at 5 Mar 2024, 21:03")


def test_the_theme_is_remembered(page):
    page.goto("/sources")
    page.get_by_label("Light or dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_every_page_fits_a_phone_and_warns_of_a_dead_source(page, shared):
    then = shared.clock() - timedelta(hours=3)
    beat = {"source": "bluesky", "kind": "posts", HEALTH.time: then, "heard_at": then}
    shared.append(
        HEALTH, pl.DataFrame([beat | {"state": "ok", "pace_seconds": 1, "started_at": then}])
    )
    page.set_viewport_size({"width": 360, "height": 700})
    for each in (each for each in PAGES if each.listed):
        page.goto(each.path)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        expect(page.locator("#banners")).to_contain_text("Not hearing from bluesky")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, each.path
