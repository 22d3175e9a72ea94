"""Headless browsers, and a server on this machine for what ./dev wasm built."""

import functools
import http.server
import os
import shutil
import threading

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.firefox.service import Service as FirefoxService

from packages import BUILD
from pages import DESKTOP, Page

OPTIONS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage"""
NO_OTHER_HOST = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(f"{self.command} {self.path}")

    def end_headers(self):
        self.send_header("Cache-Control", "no-cache")  # Every request then reaches the log.
        super().end_headers()

    def do_GET(self):
        """/blank.html is a page without the example's content security policy, and /no-wasm/ is
        the example without its WebAssembly file."""
        if self.path == "/no-wasm/sqlite3.wasm":
            return self.send_error(404)
        self.path = self.path.removeprefix("/no-wasm")
        if self.path != "/blank.html":
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b'<!doctype html><script src="sqlite3.js"></script>')


@pytest.fixture(scope="session")
def server():
    handler = functools.partial(Handler, directory=BUILD / "wasm")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for option in *OPTIONS.split(), NO_OTHER_HOST:
        options.add_argument(option)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    service = ChromiumService(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        driver.set_script_timeout(300)
        yield driver


@pytest.fixture
def page(request, browser, server, tmp_path):
    """The page in Chromium, on a desktop unless the test gives it another screen."""
    width, height = getattr(request, "param", DESKTOP)
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    page = Page(browser, tmp_path)
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.execute_cdp_cmd("Browser.setDownloadBehavior",
                            {"behavior": "allow", "downloadPath": str(page.downloads)})
    browser.get(server.url)
    return page


@pytest.fixture
def page_in_firefox(server, tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    options.set_preference("network.dns.disabled", True)  # It then reaches no other host.
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path / "downloads"))
    service = FirefoxService(shutil.which("geckodriver"), log_path=os.devnull)
    with webdriver.Firefox(service=service, options=options) as driver:
        driver.get(server.url)
        yield Page(driver, tmp_path)
