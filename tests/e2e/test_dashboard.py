"""The dashboard, used as a person would."""

import pytest
from selenium.webdriver import ActionChains, Keys

from browser import Dashboard, start_chromium
from harness import wait_for_links

MARKUP = "<img src=x onerror=alert(1)>"
COUNTS = ".summary strong"


@pytest.fixture(scope="module")
def browser():
    with start_chromium() as browser:
        yield browser


def test_cut_like_on_both_sides_heal_and_agree(lab, browser):
    a = lab.node()
    # The page needs no HTTP port but the one that served it.
    wait_for_links(a, *(lab.node("--http-port", 0, join=[a]) for _ in range(2)))
    page = Dashboard(browser, a.url)
    page.await_texts("#headline", "All agree")

    page.toggle_link("n1 n3", until="cut")
    page.click("Like", "n3", "alice")
    page.await_texts(COUNTS, "1", "1", "1")
    page.await_texts("#headline", "All agree")

    page.toggle_link("n2 n3", until="cut")
    page.click("Like", "n1", "bobby")
    page.click("Like", "n2", MARKUP)
    page.click("Unlike", "n3", "alice")
    page.await_texts(COUNTS, "3", "3", "0")
    page.await_texts("#headline", "n3 is 2 writes behind; n1 and n2 are 1 write behind")
    page.await_texts("#key-verdict", "The copies differ")

    page.toggle_link("n1 n3", until="up")
    page.await_texts(COUNTS, "2", "2", "2")
    page.await_texts("#headline", "All agree")
    page.find('.link.cut[data-id="n2 n3"]')
    assert page.texts("article bdi").count(MARKUP) == 3
    assert page.texts("main img") == []
    assert "L" in page.find("figure path").get_attribute("d")
    assert browser.get_log("browser") == []


def test_with_a_password_from_the_keyboard_on_a_phone_in_the_dark(lab, browser):
    env = {"TALLY_PASSWORD": "sesame", "TALLY_CLUSTER_SECRET": "the secret of this cluster"}
    a = lab.node(env=env)
    b = lab.node(env=env, name="<img/src=x/onerror=alert(1)>", join=[a])
    a.call("SET", MARKUP, MARKUP * 50)
    page = Dashboard(browser, a.url.replace("//", "//anyone:sesame@"), width=360, height=740, scheme="dark")
    page.await_texts("#headline", "All agree")
    page.await_texts("h3", b.name, a.name)

    # Past the three links in the header.
    ActionChains(browser).send_keys(Keys.TAB * 4, Keys.ENTER).perform()
    page.find(".link.cut")
    assert browser.switch_to.active_element.accessible_name.endswith("is cut. Heal it")
    ActionChains(browser).send_keys(Keys.SPACE, Keys.TAB, MARKUP).perform()
    page.find(".link.up")
    page.await_texts(COUNTS, "string", "string")
    assert page.texts("main img") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
    assert page.find("body").value_of_css_property("background-color") == "rgba(15, 18, 24, 1)"

    b.kill()
    page.await_texts("#headline", f"{b.name} does not answer")
    page.find(".link.down")
    a.kill()
    page.await_texts("#headline", "The node that served this page does not answer")
