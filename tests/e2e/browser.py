"""The dashboard in headless Chromium."""

from selenium import webdriver
from selenium.webdriver.common.by import By

from harness import find_program, wait_until


def start_chromium():
    browser, driver = find_program("chromium", "chromium-browser"), find_program("chromedriver")
    assert browser and driver, "found no chromium or no chromedriver: run tools/setup test"
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # Containers lack what the sandbox needs. No name resolves, so the browser reaches nothing but the test's nodes.
    for option in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "disable-gpu", "no-proxy-server"):
        options.add_argument("--" + option)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Dashboard:
    def __init__(self, browser, url, width=1280, height=900, scheme="light", scale=1):
        self.browser = browser
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": width < 500}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.get("about:blank")
        browser.get_log("browser")
        browser.get(url)

    def find(self, selector):
        return wait_until(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector), what=selector)[0]

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((element) => element.textContent)"
        return self.browser.execute_script(script, selector)

    def await_texts(self, selector, *wanted):
        try:
            wait_until(lambda: self.texts(selector) == list(wanted))
        except TimeoutError:
            assert self.texts(selector) == list(wanted)

    def toggle_link(self, ends, until):
        self.find(f'.link[data-id="{ends}"] .handle').click()
        self.find(f'.link.{until}[data-id="{ends}"]')

    def click(self, button, node, user):
        self.find("#user").clear()
        self.find("#user").send_keys(user)
        self.find(f'button[aria-label="{button} on {node}"]').click()
