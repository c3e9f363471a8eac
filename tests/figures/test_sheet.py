import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from programs import chromium
from subjects import subject

MARKUP = "</title></svg><script>window.ran = 1</script><b id=\"mine\">$cards & 'more'"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def sheet(tab, tmp_path):
    subject("quartic").save(tmp_path / "sheet.html")
    tab.open(tmp_path / "sheet.html")
    return tab


def visible(tab):
    return tab.value("[...document.querySelectorAll('article')].filter(a => a.offsetHeight).map(a => a.id)")


def test_the_page_fetches_nothing_and_every_glyph_is_there(sheet):
    requests = [
        e["params"]["request"]["url"] for e in sheet.events if e["method"] == "Network.requestWillBeSent"
    ]
    assert [url.rpartition("/")[2] for url in requests] == ["sheet.html"]
    assert [e for e in sheet.events if e["method"] in ("Runtime.exceptionThrown", "Log.entryAdded")] == []
    widths = sheet.value("[...document.querySelectorAll('use')].map(use => use.getBBox().width)")
    assert len(widths) > 100 and min(widths) > 0
    ids = sheet.value("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))


def test_each_card_has_its_factors_and_its_algebra(sheet):
    for number, diagram in enumerate(subject("quartic"), 1):
        card = f"document.getElementById('d{number}')"
        facts = dict(
            sheet.value(
                f"[...{card}.querySelectorAll('dl div')].map(d => [...d.children].map(c => c.innerText))"
            )
        )
        assert facts["factor"].replace("\N{MINUS SIGN}", "-") == str(diagram.coefficient)
        assert (facts["multiplicity"], facts["symmetry"]) == (
            str(diagram.multiplicity),
            str(diagram.symmetry),
        )
        assert sheet.value(f"{card}.querySelector('code').textContent") == diagram.algebra


def test_the_buttons_filter_by_order(sheet):
    assert len(visible(sheet)) == 15
    sheet.click('[data-filter="2"]')
    assert visible(sheet) == ["d3", "d4", "d5"]
    sheet.click('[data-filter="0"]')
    assert visible(sheet) == ["d1"]
    sheet.click('[data-filter=""]')
    assert len(visible(sheet)) == 15


def copied(tab, selector):
    tab.click(selector)
    tab.value("new Promise(function look(done) { output.value ? done() : setTimeout(look, 10, done) })")
    return tab.value("navigator.clipboard.readText()")


def test_the_buttons_copy_the_latex_and_the_tikz(sheet, tmp_path):
    sheet.call("Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
    sheet.call("Emulation.setFocusEmulationEnabled", enabled=True)
    quartic = subject("quartic")
    assert copied(sheet, '#d4 [data-copy="latex"]') == quartic.diagrams[3].latex
    (file,) = quartic.save(tmp_path / "{}.tex", select=4)
    assert copied(sheet, '#d4 [data-copy="tikz"]') == file.read_text()
    whole = copied(sheet, 'nav [data-copy="latex"]')
    assert whole.startswith(quartic.question_latex({})) and all(d.latex in whole for d in quartic)


def outlines(text):
    return sorted(element.get("d") for element in ElementTree.fromstring(text).iter() if element.get("d"))


def test_the_button_saves_an_svg_that_stands_alone(sheet, tmp_path):
    sheet.call(
        "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path), eventsEnabled=True
    )
    sheet.click("#d5 [data-save]")
    sheet.wait_for(lambda event: event.get("params", {}).get("state") == "completed")
    (file,) = subject("quartic").save(tmp_path / "own-{}.svg", select=5)
    assert outlines((tmp_path / "diagram-5.svg").read_text()) == outlines(file.read_text())


def test_a_users_words_stay_text(tmp_path):
    expansion = replace(subject("moment"), question=MARKUP + "\n\\input", notes=(MARKUP,))
    for suffix in ("html", "svg", "tex"):
        expansion.save(tmp_path / f"a.{suffix}", symbols={"G": "<b>"})
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), words.append
    parser.feed((tmp_path / "a.html").read_text("utf-8"))
    assert tags.count("script") == 1 and "b" not in tags and MARKUP in words
    assert ElementTree.parse(tmp_path / "a.svg").findtext("{*}title") == expansion.question
    assert re.findall(r"(?m)^(.).*\\input", (tmp_path / "a.tex").read_text()) == ["%"]
