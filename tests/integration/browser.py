"""Headless Chromium, driven as a reader of flagman's pages would drive it."""

import os

from harness import ROOT, lack, need

AXE = ROOT / "build-npm/node_modules/axe-core/axe.min.js"
# Besides the first, these keep Chromium off the network.
SWITCHES = (
    "headless=new disable-gpu no-first-run disable-background-networking disable-component-update "
    "disable-sync disable-quic disable-dev-shm-usage"
).split()


def audit_page(box, *words, name="audit.html"):
    box.flagman("audit", "--format=html", "--fail-on=never", "-o", name, *words)
    return box.path / name


def diff_page(box, a, b, status=1):
    box.flagman("diff", "--format=html", "-o", "diff.html", a, b, status=status)
    return box.path / "diff.html"


class Browser:
    def __init__(self):
        try:
            from selenium import webdriver
        except ImportError:
            lack("Selenium")
        options = webdriver.ChromeOptions()
        options.binary_location = need("chromium")
        for switch in SWITCHES + (["no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(f"--{switch}")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        service = webdriver.chrome.service.Service(need("chromedriver"))
        self.driver = webdriver.Chrome(options=options, service=service)
        self.keys = webdriver.Keys
        permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"]
        self.driver.execute_cdp_cmd("Browser.grantPermissions", {"permissions": permissions})

    def open(self, path, fragment="", width=1200, scheme="light", scripts=True):
        send = self.driver.execute_cdp_cmd
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        send("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        send("Emulation.setEmulatedMedia", {"features": features})
        send("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.driver.get("about:blank")  # or a new fragment alone would not load the page anew
        self.driver.get(path.as_uri() + fragment)
        assert self.errors() == []
        return self

    def errors(self):
        """What the console has shown since the last call, a blocked request included."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        return self.driver.execute_script(script, selector)

    def click(self, text, within="body"):
        """Clicks the first link, button or choice whose text starts so, and lets the page react."""
        kinds = "self::a or self::button or self::option"
        path = f".//*[{kinds}][starts-with(normalize-space(), '{text}')]"
        self.one(within).find_element("xpath", path).click()
        self.settle()

    def settle(self):
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def press(self, key):
        """Returns the element that then has the focus."""
        self.driver.switch_to.active_element.send_keys(getattr(self.keys, key))
        self.settle()
        return self.driver.switch_to.active_element

    def search(self, query):
        self.one("#search").send_keys(self.keys.CONTROL, "a", self.keys.NULL, query)

    def clipboard(self):
        return self.driver.execute_async_script("navigator.clipboard.readText().then(arguments[0])")

    def is_in_view(self, selector):
        script = "const box = arguments[0].getBoundingClientRect();"
        script += "return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight"
        return self.driver.execute_script(script, self.one(selector))

    def scrolls_sideways(self):
        script = "const page = document.documentElement; return page.scrollWidth > page.clientWidth"
        return self.driver.execute_script(script)

    def accessibility_faults(self):
        """What axe-core finds against WCAG 2.1 AA and its own best practices."""
        if not AXE.exists():
            lack(f"axe-core at {AXE}")
        self.driver.execute_script(AXE.read_text())
        tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "best-practice"]
        result = self.driver.execute_async_script(
            "axe.run({runOnly: arguments[0]}).then(arguments[1])", tags
        )
        assert "color-contrast" in [check["id"] for check in result["passes"]]
        return [(fault["id"], fault["nodes"][0]["html"]) for fault in result["violations"]]
