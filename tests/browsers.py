"""The report's pages in real browsers, opened from their files."""

import os
import shutil
from contextlib import contextmanager

import pytest

LAPTOP = {"width": 1366, "height": 768}
PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}
# Neither browser should call home.
CHROMIUM_FLAGS = [f"--disable-{name}" for name in ("gpu", "quic", "background-networking", "component-update", "sync")]
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


@contextmanager
def launched(driver, name):
    program = next(filter(None, map(shutil.which, PROGRAMS[name])), None)
    if not program:
        pytest.skip(f"needs {name}")
    if name == "chromium":
        browser = driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
    else:
        environment = os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}  # or the last setting is ignored
        settings = {"firefox_user_prefs": FIREFOX_SETTINGS, "env": environment}
        browser = driver.firefox.launch(channel="moz-firefox", executable_path=program, **settings)
    yield browser
    browser.close()


@contextmanager
def opened(browser, path):
    """Any error, dialog or request for another file fails the test."""
    page, problems = browser.new_page(viewport=LAPTOP), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    own = path.as_uri(), "data:", "blob:"
    page.on("request", lambda request: request.url.startswith(own) or problems.append(request))
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]")
    yield page
    page.close()
    assert not problems, problems


def search(page, section, query):
    """The first cell of each row that is found, and the note above them."""
    page.fill(f"{section} input", query)
    return page.locator(f"{section} td:first-child").all_inner_texts(), page.inner_text(f"{section} .note")


def go_to(page, query, view="#main"):
    page.fill(f"{view} .genome input", query)
    page.press(f"{view} .genome input", "Enter")
    return page.inner_text(f"{view} .status")


def axis_range(page, axis="xaxis", view="#main"):
    return page.eval_on_selector(f"{view} .genome .plot", f"plot => plot.layout.{axis}.range")


def marked_share(page, view="#main"):
    """Of the width of the view."""
    mark = page.eval_on_selector(f"{view} .genome .plot", "plot => plot.layout.shapes.find(s => s.name === 'mark')")
    start, end = axis_range(page, view=view)
    assert start <= mark["x0"] < mark["x1"] <= end
    return (mark["x1"] - mark["x0"]) / (end - start)


def spot(page, track, across, down=0.5):
    """A place on the screen, within a track of the main view. Tracks count from 1."""
    area = page.locator(f"#main .genome .draglayer .xy{track + 1} .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def point_at(page, *place):
    page.mouse.move(*spot(page, *place))
    return page.inner_text("#tip")


def drag(page, start, end):
    before = axis_range(page)
    page.mouse.move(*spot(page, 1, start))
    page.mouse.down()
    page.mouse.move(*spot(page, 1, end), steps=2)
    page.mouse.up()
    page.wait_for_function("old => document.querySelector('.plot').layout.xaxis.range[0] !== old[0]", arg=before)
    return axis_range(page)


def open_sample(page):
    """Waits for the profile that a click opens, and gives its name."""
    page.wait_for_selector("#profile > [data-ready]")
    return page.inner_text("#profile h1")


def go_back(page):
    page.keyboard.press("Escape")
    page.wait_for_selector("#main h1")
