"""The HTML page, in headless Chromium."""
import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import Select

import forge
from forge import at, row, window
from harness import aggprof
from test_exports import HOSTILE

START = at("2026-03-01T10:00")
FLAGS = """headless disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage window-size=1200,900"""

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('browser')}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def open(self, *command):
        aggprof(*command, "-o", self.path)
        self.browser.get(self.path.as_uri())

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()
        return self["detail"].get_property("textContent")

    def table(self):
        return self.browser.execute_script(
            "return [...document.querySelector('tbody').rows]"
            ".map(row => [...row.cells].map(cell => cell.textContent))")

    def colour(self, across, depth):
        return self.browser.execute_script(
            "const [canvas, across, depth] = arguments; return [...canvas.getContext('2d')"
            ".getImageData(across * canvas.width, 18 * depth + 2, 1, 1).data]",
            self["flame"], across, depth)


@pytest.fixture
def page(browser, tmp_path):
    yield Page(browser, tmp_path / "page.html")
    # No error, and nothing that the policy had to block.
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "rendering"] == []


@pytest.fixture
def history(tmp_path):
    return forge.write(
        tmp_path / "a.aggprof",
        window(START, row(60, "parse serve main"), row(20, "send! serve main")),
        window(START + 60, row(10, "parse load main")), window(START + 120, row(10, "idle main")),
        window(START, row(7, "fault main"), name="faults", event="faults"))


def test_the_flame_graph_zooms_inverts_and_searches_by_keyboard(page, history):
    page.open("dump", history)
    page["flame"].send_keys(Keys.DOWN * 3)
    assert page.press().startswith("80.0%, 800 ms: serve")
    assert page.press(Keys.DOWN, Keys.RIGHT) == "20.0%, 200 ms: send in [kernel] (kernel)"
    kernel, user = page.colour(0.7, 4), page.colour(0.3, 4)
    assert kernel[1] > kernel[0] and user[0] > user[1]
    page.press(Keys.ENTER)
    assert page.colour(0.3, 4) == kernel
    page.press(Keys.ESCAPE)
    assert page.colour(0.3, 4) == user
    assert page.press("i", Keys.DOWN).startswith("70.0%, 700 ms: parse")
    assert page.press(Keys.DOWN, Keys.RIGHT).startswith("10.0%, 100 ms: load")
    page.press("/", "SERVE")
    assert page["matched"].text == "80.0% match" and [each[3] for each in page.table()] == ["serve"]


def test_the_timeline_selects_a_range_and_the_list_a_profile(page, history):
    page.open("dump", history, "--step", "1m")
    assert page.table()[0][:4] == ["70.0%", "70.0%", "700 ms", "parse"]
    ActionChains(page.browser).move_to_element(page["timeline"]).click_and_hold().move_by_offset(
        400, 0).release().perform()
    assert page["selected"].text == "200 ms selected"
    page["from"].send_keys(Keys.DOWN)
    assert [each[3] for each in page.table()] == ["idle", "main"]
    page["whole"].click()
    Select(page["profile"]).select_by_visible_text("faults")
    assert page.table()[0][3] == "fault" and page["notes"].text.startswith("faults on db1")


def test_it_follows_a_dark_scheme(page, history):
    page.open("dump", history)
    light = page.colour(0.3, 4)
    scheme = {"name": "prefers-color-scheme", "value": "dark"}
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
    page.browser.refresh()
    dark = page.colour(0.3, 4)
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert max(dark[:3]) < 128 < max(light[:3])


def test_a_comparison_is_red_where_there_is_more_and_blue_where_there_is_less(page, tmp_path):
    base = forge.write(tmp_path / "a.aggprof", window(START, row(100, "up"), row(900, "down")))
    new = forge.write(tmp_path / "b.aggprof", window(START, row(500, "up"), row(500, "down")))
    page.open("diff", base, new)
    down, up = page.colour(0.25, 2), page.colour(0.75, 2)
    assert down[2] > down[0] and up[0] > up[2]
    assert sorted((each[5], each[0], each[3]) for each in page.table()) == [
        ("down", "yes", "−66.7 ms/s"), ("up", "yes", "+66.7 ms/s")]


def test_hostile_names_stay_text(page, tmp_path):
    page.open("dump", forge.write(tmp_path / "a.aggprof", window(START, *(
        row(1 + i, [name, "@@data@@"], process=name) for i, name in enumerate(HOSTILE)),
        host="<b>", name="<i>")))
    names = {each[3]: each[2] for each in page.table()}
    assert len(names) == len(HOSTILE) + 1 and names[HOSTILE[3]] == "40 ms"
    assert page.browser.find_element("css selector", "tbody tr:nth-child(3) [title]").get_attribute(
        "title") == HOSTILE[7]
    assert not page.browser.find_elements("css selector", "img, b, i")


def test_it_stays_usable_with_100000_stacks(page, tmp_path):
    page.open("dump", forge.write(tmp_path / "a.aggprof", window(START, *(
        row(1, f"leaf{i} a{i % 1000} b{i % 50} main") for i in range(100_000)))))
    assert len(page.table()) == 100 and page.colour(0.01, 3)[3]
    page["flame"].send_keys("i", Keys.DOWN)
    assert ": leaf" in page.press()
    page["search"].send_keys("/^a7$/")
    assert page["matched"].text == "0.1% match"
