"""The dashboard in headless Chromium. Each test leaves screenshots in build-interop/screenshots."""

import re
import shutil

import pytest
from gateway import TOKEN, Gateway, with_gateway
from harness import PATIENCE, ledger
from nodes import on
from playwright.sync_api import expect, sync_playwright
from system import ROOT
from team import reasoner, scripted

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 980})
        faults, hosts = [], set()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
        yield page
        browser.close()
    assert not faults and len(hosts) == 1


def sign_in(page, web):
    page.goto(web.url)
    expect(page.get_by_label("Token")).to_be_focused()
    page.keyboard.type(TOKEN + "\n")
    expect(page.get_by_label("Filter agents")).to_be_focused()


def node(page, name):
    return page.get_by_role("option", name=re.compile(f"^{name},"))


def shoot(page, name):
    page.screenshot(path=ROOT / f"build-interop/screenshots/{name}.png")


def tab_to(page, wanted):
    for _ in range(40):
        if wanted.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("the Tab key does not reach it")


def team():
    calls = [
        {"name": "calculator", "arguments": {"expression": "6*4.5"}},
        {"name": "clock", "arguments": {}},
    ]
    model = scripted(
        {"role": "user", "tool_calls": calls}, {"text": "About 27 km: 6 hours at 4.5 km/h."}
    )
    agents = {
        "assistant": reasoner("calculator", "clock", "notes"),
        "sensors": {
            "plugin": "schedule",
            "config": {"every": "20ms"},
            "outputs": {"out": "topic:readings"},
        },
        "filter": {
            "plugin": "upper",
            "subscribe": "readings",
            "replicas": 2,
            "outputs": {"out": "archive"},
        },
        "archive": {"plugin": "echo"},
    }
    tools = {
        "calculator": {"plugin": "calculator"},
        "clock": {"plugin": "clock"},
        "notes": {"plugin": "files", "config": {"root": "."}},
    }
    return {"agents": agents, "tools": tools, "services": {"model": model}}


def test_a_team_is_shown_live_and_worked_by_keyboard_alone(site, page):
    web = Gateway(site, team())
    web.post(
        "/api/send",
        {"to": "notes/write", "payload": {"path": "todo.md", "content": "Charge at noon"}},
        202,
    )
    web.post("/api/send", {"to": "calculator", "payload": {"expression": "1/"}}, 202)
    sign_in(page, web)
    expect(node(page, "filter")).to_contain_text(re.compile(r"[1-9][\d.]*/s"))
    site.command("pause", "archive")
    expect(node(page, "archive")).to_contain_text(re.compile(r"paused · [1-9]"))

    page.keyboard.press("Tab")
    expect(node(page, "assistant")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.type("How far can the rover go?\n")
    expect(page.get_by_role("log")).to_contain_text("About 27 km")
    expect(page.locator("#waterfall summary")).to_have_count(5)
    expect(page.locator("#dead-list")).to_contain_text("external → calculator")
    expect(page.locator("#facts")).to_contain_text("1 handled")
    shoot(page, "light")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    shoot(page, "dark")

    tab_to(page, page.get_by_role("button", name="Approve"))
    page.keyboard.press("Enter")
    expect(page.locator("#approval-list li")).to_have_count(0)
    site.until("notes", handled=1)
    tab_to(page, page.locator("#waterfall summary").nth(2))
    page.keyboard.press("Enter")
    expect(page.locator("#waterfall details[open]")).to_contain_text("6*4.5")
    tab_to(page, page.get_by_role("button", name="Switch theme"))
    page.keyboard.press("Enter")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == light
    page.set_viewport_size({"width": 400, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    shoot(page, "narrow")


def test_pause_resume_and_reload(site, page):
    site.put("ledger", ledger("v1"))
    sign_in(page, Gateway(site, {"agents": {"a": {"plugin": "ledger"}}}))
    for button, state in {"Pause": "paused", "Resume": "running"}.items():
        page.get_by_role("button", name=button).click()
        expect(page.locator("#facts")).to_contain_text(state)
    site.put("ledger", ledger("v2"))
    page.get_by_role("button", name="Reload").click()
    expect(page.locator("#facts")).to_contain_text("1 reload")
    expect(page.locator("#facts")).to_contain_text(site.ps("a")["build"])
    site.put("ledger", b"half")
    page.get_by_role("button", name="Reload").click()
    expect(page.get_by_role("status")).to_contain_text("is still serving")
    site.stop()
    expect(page.locator("#summary")).to_contain_text("the host does not answer")


def test_payloads_are_shown_as_text(site, page):
    web = Gateway(site, {"agents": {"echo": {"plugin": "echo", "approval": "required"}}})
    sign_in(page, web)
    for decision, shown_in in {"Approve": "#talk > :nth-child(2)", "Deny": "#dead-list"}.items():
        page.get_by_label("Message").fill(MARKUP)
        page.get_by_role("button", name="Ask").click()
        expect(page.locator("#approval-list")).to_contain_text(MARKUP)
        page.get_by_role("button", name=decision).click()
        expect(page.locator(shown_in)).to_contain_text(MARKUP)
        expect(page.locator("#approval-list li")).to_have_count(0)
    for place in ("#waterfall", "#trace-list"):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0 and page.title() == "Plugbay"


def test_a_wrong_token_is_named(site, page):
    page.goto(Gateway(site, {}).url)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("not the gateway's token")


def test_200_agents_do_not_overlap_and_can_be_walked_and_filtered(site, page):
    agents = {
        f"ring{n:02}": {"plugin": "echo", "outputs": {"out": f"ring{(n + 1) % 39:02}"}}
        for n in range(39)
    }
    for group in range(8):
        workers = {f"worker{group}-{n}": {"plugin": "upper"} for n in range(19)}
        agents |= workers | {f"lead{group}": {"plugin": "echo", "outputs": {"out": list(workers)}}}
    sign_in(page, Gateway(site, {"agents": agents}))
    expect(page.locator("#agent-rows tr")).to_have_count(200)
    places = page.locator(".node").evaluate_all(
        "all => all.map(it => it.getBoundingClientRect().toJSON())"
    )
    for index, a in enumerate(places):
        assert not any(
            abs(a["x"] - b["x"]) < a["width"] and abs(a["y"] - b["y"]) < a["height"]
            for b in places[:index]
        )
    node(page, "ring00").click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#agent-name")).to_have_text("ring01")
    node(page, "lead1").click()
    shoot(page, "200-agents")
    page.get_by_label("Filter agents").fill("WORKER3")
    expect(page.locator(".node")).to_have_count(19)


def test_it_shows_the_agents_of_every_node(site, nodes, page):
    agents = {"near": on("a", "echo", outputs={"out": "far"}), "far": on("b", "upper")}
    nodes.start(with_gateway({"agents": agents}), patience="2s")
    sign_in(page, Gateway(site))
    node(page, "far").click()
    expect(page.locator("#facts")).to_contain_text("Nodeb")
    nodes.kill("b")
    expect(node(page, "far")).to_contain_text("unreachable")
    shoot(page, "nodes")
