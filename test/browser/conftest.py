"""Headless Chromium, and a server on this machine for what ./dev wasm built."""

import functools
import http.server
import os
import shutil
import threading

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from packages import BUILD

OPTIONS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1100,1500"""


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(f"{self.command} {self.path}")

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
    for option in OPTIONS.split():
        options.add_argument(option)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        driver.set_script_timeout(300)
        yield driver
