"""The HTML report, as headless Chromium shows it."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from morning_support import a_night
from views_support import HOSTILE, HOSTILE_ID, every_standing, long_run, reviewed

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)

# A frame takes its width and its colour scheme from the page around it.
FRAME = '<iframe src="{file}" style="width: {width}px; height: 800px; color-scheme: {scheme}">'
MEASURE = """
onload = () => document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")]
  .map(({contentDocument: page, contentWindow: view}) => {
    const all = selector => [...page.querySelectorAll(selector)];
    const height = page.documentElement.scrollHeight;
    all("details").slice(0, 150).forEach(each => each.open = true);
    return {
      height,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      background: view.getComputedStyle(page.body).backgroundColor.match(/\\d+/)[0] / 255,
      text: page.body.innerText,
      sections: all("section").map(each => each.id),
      foreign: all("#planted, script, img, link, iframe, [src], [onerror]").length,
      dead_links: all("a[href^='#']")
        .filter(a => !page.querySelector(a.getAttribute("href"))).length,
      away: all("a:not([href^='#'])").map(a => a.href),
      nodes: all("#graph a").map(a => [a.title, view.getComputedStyle(a).backgroundColor]),
    };
  }));
"""


@pytest.fixture
def look(tmp_path):
    """What a plan's page shows, for each (width, colour scheme)."""
    chromium = shutil.which("chromium") or pytest.skip("needs chromium: .ci/install/chromium.sh")

    def look(task, *windows, command=None):
        task.run(*command or ("report", task.name), "--html", tmp_path / "report.html")
        frames = [FRAME.format(file="report.html", width=w, scheme=s) for w, s in windows]
        outer = tmp_path / "outer.html"
        outer.write_text(f"<script>{MEASURE}</script>" + "</iframe>".join([*frames, ""]))
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        argv = [chromium, *FLAGS.split(), *sandbox, f"--user-data-dir={tmp_path / 'profile'}"]
        done = subprocess.run([*argv, outer.as_uri()], capture_output=True, timeout=300, check=True)
        pages = json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout.decode())[1]))
        for page in pages:
            assert (page["overflow"], page["foreign"], page["dead_links"]) == (0, 0, 0)
            assert not set(page["text"]) & set("\x1b\x07\x9b\u202e")
            assert command or not page["away"]
        return pages

    return look


@pytest.mark.external
def test_a_reviewed_task_with_hostile_text_on_a_desktop_and_a_dark_phone(task, look):
    desktop, phone = look(reviewed(task, HOSTILE), (1200, "light"), (340, "dark"))
    assert " ".join(desktop["sections"]) == (
        "requests outcome decisions graph timeline findings ledger evidence changes cost"
    )
    assert phone["background"] < 0.2 < 0.8 < desktop["background"]
    planted = HOSTILE.partition("\x1b")[0].strip()
    ledger, evidence = phone["text"].split("\nLedger\n")[-1].split("Segments and their evidence")
    assert ledger.count(planted) >= 4 and planted in evidence
    assert "reject, by the user, through an agent: Short is the point." in ledger
    assert "-helo" in evidence and "+hello" in evidence


@pytest.mark.external
def test_a_graph_with_hostile_names_checks_and_answers(plain_plan, look):
    plain_plan.plan(
        {"id": HOSTILE_ID, "title": HOSTILE, "instructions": HOSTILE, "write": []},
        {"id": "b", "needs": [], "gate": HOSTILE, "checks": ["cat noise; false # <img src=x>"]},
        {"id": "W" * 60, "needs": [HOSTILE_ID, "b"]},
        goal=HOSTILE,
        name="<img id=planted>",
    )
    plain_plan.write(plain_plan.plan_dir / "noise", HOSTILE)
    plain_plan.next()
    plain_plan.write(plain_plan.plan_dir / "<img src=y>")
    plain_plan.step(code=1)
    (plain_plan.plan_dir / "<img src=y>").unlink()
    plain_plan.step("--note", HOSTILE)
    plain_plan.user("approve", plain_plan.next()["requests"][0]["id"], note=HOSTILE)
    plain_plan.step(code=1)
    plain_plan.step("--status", "blocked", "--note", HOSTILE)
    (phone,) = look(plain_plan, (340, "light"))
    assert phone["nodes"][0][0].startswith(f"{HOSTILE_ID}: self-reported · </style></title>")
    assert "<img src=x>" in phone["text"] and "<img src=y>" in phone["text"]


@pytest.mark.external
def test_the_graph_is_coloured_by_state_and_checks_show_their_evidence(plain_plan, look):
    (page,) = look(every_standing(plain_plan), (1200, "dark"))
    colours = {title.partition(":")[0]: colour for title, colour in page["nodes"]}
    assert len({colours[each] for each in ("checked", "unchecked", "red", "stuck", "later")}) == 5
    for expected in ("passed, flaky", "failed with exit 7, waived", "boom", "Red on main too."):
        assert expected in page["text"]


@pytest.mark.external
def test_two_thousand_segments_make_a_few_screens(plain_plan, look):
    (page,) = look(long_run(plain_plan), (390, "light"))
    assert len(page["nodes"]) == 2000
    assert page["height"] < 7 * 800
    assert page["text"].index("s640: failed") < page["text"].index("Graph")


def test_a_plan_that_has_not_begun_has_a_page_that_names_no_address(plain_plan):
    page = plain_plan.run("report", "selftest", "--html", "-").stdout
    assert "not started" in page
    assert not re.search(r"https?:|url\(|@import", page)


@pytest.mark.external
def test_the_inbox_fits_a_phone_keeps_text_as_text_and_leads_to_each_report(task, look):
    a_night(task)
    task.plan("a", name="a #b?<i> 100%", goal="<script id=planted>")
    task.step("--status", "blocked", "--note", HOSTILE)
    task.plan(text="segments: [<img id=planted>", name="typo")
    phone, desk = look(task, (360, "dark"), (1200, "light"), command=["inbox"])
    assert phone["background"] < 0.2 < 0.9 < desk["background"]
    shown = ("per API key?", "git merge shepherd/old-flags", "Caution", "$1.84", "run --all")
    assert all(each in phone["text"] for each in (*shown, "shepherd approve csv-export", "typo"))
    titles = set()
    for link in map(urlsplit, desk["away"]):
        report = Path(unquote(link.path))
        page = report.read_text(encoding="utf-8")
        assert not link.fragment or f'id="{link.fragment}"' in page
        assert (report.parent / re.search('href="(.*)">← Inbox', page)[1]).is_file()
        titles.add(html.unescape(re.search("<title>(.*?):", page)[1]))
    plans = {"csv-export", "rate-limit", "old-flags", "upgrade", "dark-mode", "a #b?<i> 100%"}
    assert titles == plans
    refused = task.run("inbox", "--html", task.plan_dir / "shepherd.yaml", code=2)
    assert "belongs to the plan" in refused.stderr
    assert "<title>Inbox" in task.run("inbox", "--html", "-").stdout
