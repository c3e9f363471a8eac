import re
from dataclasses import replace

import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from subjects import MOMENT, subject

import wickery as wk
from wickery.cli import main
from wickery_render.options import MOST_DIAGRAMS, read_options


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status(*words):
    with pytest.raises(SystemExit) as stop:
        main(words)
    return stop.value.code or 0


def test_the_command_line_writes_what_python_does(tmp_path):
    words = ["--form", "equation", "--style", "colour", "--page-width", "8cm", "--symbol", r"a=\alpha"]
    words += ["--select", "2-3", "--font-size", "12", "--view", "graph", "--move", "2:v1=-2,3"]
    assert status("expand", MOMENT, "-o", "a.svg", "-o", "a.TEX", *words) == 0
    options = {"form": "equation", "style": "colour", "page_width": "80mm", "symbols": {"a": r"\alpha"}}
    options |= {"select": [2, 3], "font_size": 12, "view": "graph", "moves": {"2:v1": (-2, 3)}}
    for name in ("a.svg", "a.TEX"):
        (own,) = subject("moment").save(f"own-{name}", **options)
        assert own.read_bytes() == (tmp_path / name).read_bytes()


def test_braces_give_one_file_for_each_diagram(tmp_path):
    assert status("expand", MOMENT, "-o", "fig-{}.svg", "--select", "1,3") == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fig-1.svg", "fig-3.svg"]
    (own,) = subject("moment").diagrams[2].save("own.svg")
    assert own.read_bytes() == (tmp_path / "fig-3.svg").read_bytes() != (tmp_path / "fig-1.svg").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "a.jpeg"], ".svg, .pdf"),
        (["-o", "a"], ".svg, .pdf"),
        (["-o", "nowhere/a.svg"], "cannot be written"),
        (["-o", "old.svg/a.svg"], "cannot be written"),
        (["-o", "folder.svg"], "is a folder"),
        (["-o", "old.svg", "-o", "b.eps"], ".svg, .pdf"),
        (["--select", "1"], "Add -o"),
        *(
            (["-o", "old.svg", *given.split()], message)
            for given, message in {
                "--form equaton": "Did you mean equation?",
                "--view flw": "Did you mean flow?",
                "--style neon": "bw, colour",
                "--columns diagram,factr": "Did you mean factor?",
                "--select 0": "numbered from 1",
                "--select 3-2": "numbered from 1",
                "--select 1-999999999": "at most 5,000",
                "--page-width 12": "12cm",
                "--page-width wide": "not a length",
                "--font-size 0": "from 6 to 40",
                "--dpi nan": "from 10 to 2400",
                "--move v1=3": "2:v1=4,-3",
                "--move v1=inf,0": "2:v1=4,-3",
                "--symbol G": "no equals sign",
                "--symbol G={K": "never closed",
                "--symbol G=50%": "without $, %",
                r"--symbol G=\mine": r"cannot typeset \mine",
            }.items()
        ),
    ],
)
def test_a_bad_path_or_option_is_refused_before_the_question_is_read(words, message, tmp_path, capsys):
    (tmp_path / "old.svg").write_text("old")
    (tmp_path / "folder.svg").mkdir()
    assert status("expand", "<never read", *words) == 2
    printed = capsys.readouterr()
    assert message in printed.err and not printed.out
    assert (tmp_path / "old.svg").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_python_refuses_a_bad_path_before_it_asks_for_a_diagram():
    untouchable = replace(subject("moment"), stream=lambda: pytest.fail("the work was started"))
    for path in ("a.bmp", "nowhere/a.svg"):
        with pytest.raises(wk.WickeryError):
            untouchable.save(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": 4}, "only 3"),
        ({"form": "picture"}, "--select"),
        ({"moves": {"5:v1": (1, 1)}}, "not drawn"),
        ({"moves": {"nothing": (1, 1)}}, "nothing"),
        ({"symbols": {"Gg": "K"}}, "Did you mean G?"),
        ({"page_widht": 300}, "Did you mean page_width?"),
        ({"style": wk.Style(unit=-1)}, "unit"),
        ({"style": wk.Style().with_pen("blob", fill="greenish")}, "not a colour"),
        ({"style": wk.Style().with_pen("line", dash=(2,))}, "dash"),
        ({"style": wk.Style().with_pen("line", width=-1)}, "width"),
    ],
)
def test_a_refused_figure_leaves_the_file_as_it_was(options, message, tmp_path):
    (tmp_path / "old.svg").write_text("old")
    with pytest.raises(wk.WickeryError, match=re.escape(message)):
        subject("moment").save("old.svg", **options)
    assert (tmp_path / "old.svg").read_text() == "old"


def test_a_macro_is_refused_by_draw_and_not_later_by_savefig():
    with pytest.raises(wk.WickeryError, match="mine"):
        subject("moment").diagrams[0].draw(Figure().subplots(), symbols={"a": r"\mine"})


def test_too_many_diagrams_are_refused_with_a_way_forward():
    crowd = replace(
        subject("moment"), stream=lambda: iter(subject("moment").diagrams[:1] * (MOST_DIAGRAMS + 1))
    )
    with pytest.raises(wk.WickeryError, match="--select"):
        crowd.save("a.svg")


def test_lengths_are_read_in_every_unit():
    widths = {read_options(page_width=text).page_width for text in (144, "144pt", "2in", "12pc", "192 px")}
    assert widths == {144} and read_options(page_width="5.08cm").page_width == pytest.approx(144)


def colours(**options):
    (path,) = subject("F").save("a.svg", **options)
    return set(re.findall(r"(?:fill|stroke): (#\w+)", path.read_text()))


def test_the_default_style_is_grey_and_python_adjusts_any_pen():
    assert all(len(set(to_rgb(colour))) == 1 for colour in colours())
    assert any(len(set(to_rgb(colour))) > 1 for colour in colours(style="colour"))
    assert colours(style=wk.Style().with_pen("blob", fill="gold")) - colours() == {"#ffd700"}
    with pytest.raises(wk.WickeryError, match="Did you mean blob"):
        wk.Style().with_pen("blobs", fill="gold")
