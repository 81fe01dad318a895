"""Uses reports in a browser. tests/cli/report.rs writes them, and lists the tests with their folders."""

import json
import os
import re
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

import completeness
import navigation
from browser import drawn, expect, opened, saved, saved_rows, traces


def row_of(file, wanted):
    return next(row for row in json.loads(Path(file).read_text())["benchmarks"] if row["id"] == wanted)


def problems(page, suite):
    return {row[1] for row in saved_rows(page, "figures-0") if row[0].startswith(f"{suite}/")}


def many_cards():
    """Sixty cards are all ranked, under names that differ."""
    with opened("r.html") as page:
        ranked = saved_rows(page, "ranking-table")[1:]
        names, rates = [row[0] for row in ranked], [float(row[2]) for row in ranked]
        assert len(set(names)) == 61 and rates == sorted(rates, reverse=True), names
        assert "number 59" in names[0] and "H100 80GB HBM3" in names
        page.click("#rank-per_clock")
        assert saved_rows(page, "ranking-table")[0][1] == "place per clock"

        page.evaluate("document.getElementById('figures-0').scrollTo(3000, 2000)")
        box = page.locator("#figures-0").bounding_box()
        assert abs(page.locator("#figures-0 thead th").last.bounding_box()["y"] - box["y"]) < 2
        assert abs(page.locator("#figures-0 tbody th").last.bounding_box()["x"] - box["x"]) < 2

        page.select_option("#pick-vendor", "AMD")
        expect(page.locator("#ranking tbody tr")).to_have_count(30)
        page.locator("#search").press_sequentially("number 4")
        expect(page.locator("#search")).to_be_focused()
        assert all("4" in name and "Radeon" in name for name in page.locator("#card-list h3").all_inner_texts())


def one_size():
    """Rival methods are shown at one size, which follows the cards that are shown."""
    with opened("r.html", "suite=sort") as page:
        assert problems(page, "sort") == {"keys of 32 bits, size 64Ki"}
        page.uncheck("#card-1")
        assert problems(page, "sort") == {"keys of 32 bits, size 16Mi"}
        page.select_option("#pick-suite", "binning")
        assert len(problems(page, "binning")) == 1
        page.check("#card-1")
        assert len(problems(page, "binning")) == 1
        assert len({label.split()[-1] for label in chart_labels(page)}) == 1


def chart_labels(page):
    drawn(page)
    return page.locator("#comparison .ytick").all_text_contents()


def own_evidence(h100):
    """The evidence is that of the figure shown."""
    row = row_of(h100, "sort/bitonic_tuned")
    at_size = [
        point for point in row["points"] if (point["params"]["size"], point["params"]["key_bits"]) == (65536, 32)
    ]
    point = max(at_size, key=lambda point: point.get(row["metric"]) or 0)
    with opened("r.html", "suite=sort") as page:
        page.get_by_role("button", name="sort/bitonic_tuned").click()
        shown = page.locator(".detail .card").first
        expect(shown).to_contain_text(f"{point['seconds'] * 1e3:.4g} ms on the device")
        expect(shown).to_contain_text(re.compile("Problem.*size 64Ki.*Peak.*size 16Mi.*Kernel of the peak"))


def table_and_curve():
    """A curve has the table's figure, or says why not."""
    with opened("r.html", "suite=sort&hide=1") as page:
        in_table = {row[0]: float(row[3]) for row in saved_rows(page, "figures-0")[1:]}
        for curve in traces(page, page.locator("#sizes")):
            assert curve["y"][curve["x"].index(2**24)] == in_table[f"sort/{curve['name']}"]
        page.select_option("#pick-suite", "int")
        page.select_option("#pick-sweep", "int/mul32")
        in_table = {row[0]: row[3] for row in saved_rows(page, "figures-0")}
        assert traces(page, page.locator("#sweeps"))[-1]["y"] == [float(in_table["int/mul32"])]
        expect(page.locator("#sweeps")).to_contain_text("The star is 20% from that")
        expect(page.locator("#sweeps .legend")).to_contain_text(
            re.compile("vendor's table: 64.*warps per SM needed: \\d+, with \\d+ chain")
        )


def back_and_reload():
    """Back and reload keep the controls and the charts together."""

    def assert_view(suite, rate, unit):
        expect(page.locator("#pick-suite")).to_have_value(suite)
        expect(page.locator("#pick-rate")).to_have_value(rate)
        expect(page.locator("#comparison .chart").first).to_contain_text(re.compile(f"^{suite}.*{unit}"))

    with opened("r.html", "suite=int") as page:
        page.focus("#pick-rate")
        page.keyboard.press("ArrowDown")
        expect(page.locator("#pick-rate")).to_be_focused()
        page.select_option("#pick-suite", "float")
        page.reload()
        assert_view("float", "per_second", "per second")
        page.go_back()
        assert_view("int", "per_second", "per second")
        page.go_back()
        assert_view("int", "per_clock", "per clock")
        page.focus("#card-1")
        page.keyboard.press("Space")
        expect(page.locator("#card-1")).to_be_focused()
        expect(page.locator("#figures-0 thead th")).to_have_count(2)
        page.go_back()
        expect(page.locator("#card-1")).to_be_checked()
        expect(page.locator("#figures-0 thead th")).to_have_count(3)


def only_imported():
    """Imported logs leave no empty part, and are marked everywhere."""
    with opened("r.html") as page:
        drawn(page)
        sections = page.locator("section:visible").evaluate_all("all => all.map((one) => one.id)")
        assert sections == ["headlines", "answers", "ranking", "instructions", "comparison", "vendor", "evidence"], (
            sections
        )
        assert page.evaluate(
            "[...document.querySelectorAll('.plot')].every((plot) => plot.data.some((trace) => trace.x.length))"
        )
        assert page.evaluate("[...document.querySelectorAll('select')].every((list) => list.options.length > 1)")
        for place in [
            "#card-list h3",
            "#ranking tbody th",
            "#comparison .legend span",
            "#vendor h3",
            "#figures-0 thead .number",
        ]:
            names = page.locator(place).all_inner_texts()
            assert names and all(name.endswith("(imported)") for name in names), (place, names)
        assert b"(imported)" in saved(page, "#comparison-0-svg")


def text_stays_text(name):
    """Users' text stays text in the page, the fragment and the saved files."""
    keys = ["search", "suite", "vendor", "sort", "card", "rank", "open", "hide", "theme", "rate", "at"]
    with opened("r.html", urlencode({key: name for key in keys})) as page:
        expect(page.locator("#search")).to_have_value(name)
        expect(page.locator("#card-list h3")).to_have_text([f"{name} (imported)"])
        drawn(page)
        page.locator("#comparison .point").first.evaluate("point => point.scrollIntoView({ block: 'center' })")
        page.locator("#comparison .point").first.hover(force=True)
        expect(page.locator(".hovertext")).to_contain_text(name[:12])
        picture = ElementTree.fromstring(saved(page, "#comparison-0-svg"))
        words = "".join(picture.itertext())
        assert name in words and "operations per clock" in words, words
        assert not [
            part for part in picture.iter() if part.tag.endswith(("}img", "}script", "}a")) or "onerror" in part.attrib
        ]
        assert saved(page, "#comparison-0-png").startswith(b"\x89PNG")
        assert saved_rows(page, "figures-0")[0][3] == f"'{name} (imported)"


def fleet():
    """A fleet is one card, with its odd member."""
    with opened("r.html") as page:
        expect(page.locator("#card-list h3")).to_have_text(["GTX 770 (fleet of 14)"])
        assert saved_rows(page, "odd-0")[1:] == [["05.json", "int/mul32", "25.0% slower than the others"]]
        assert traces(page, page.locator("#fleets"))[0]["x"][:2] == [0.75, 1]


def everything_drawn():
    """All that is measured is drawn, on any screen."""
    with opened("r.html") as page:
        drawn(page)
        expect(page.locator("section:visible").first).to_have_id("headlines")
        for section, words in {
            "caches": "levels end at",
            "penalties": "Atomics against contention.*Bank conflicts",
            "pipes": "mul32, dot4",
            "roofline": "global, ridge at.*mine/blur",
            "tunings": "the fastest: rows=4.*wrong output",
            "energy": "idle: 120",
            "soak": "throttled: power cap.*sustained",
        }.items():
            expect(page.locator(f"#{section}")).to_contain_text(re.compile(words, re.DOTALL))
            expect(page.locator(f"#{section} .main-svg").first).to_be_attached()
        types = page.evaluate(
            "[...document.querySelectorAll('.plot')].flatMap((plot) => plot._fullData.map((trace) => trace.type))"
        )
        assert set(types) == {"scatter", "bar", "heatmap"}
        keys = re.findall(
            r"ops_per_|_per_second|_per_clock|group_size|key_bits|undefined|NaN", page.locator("body").inner_text()
        )
        assert not keys, keys

        page.click("#answer-caches")
        expect(page.locator("#caches h2")).to_be_focused()
        expect(page.locator("#caches h2")).to_be_in_viewport()
        page.set_viewport_size({"width": 360, "height": 740})
        page.click("#theme")
        expect(page.locator("body")).to_have_css("background-color", "rgb(14, 17, 22)")
        drawn(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert (
            page.evaluate("document.documentElement.dataset.theme + document.documentElement.dataset.charts")
            == "lightdrawn"
        )


def nothing_covered():
    """No bar covers another, and no title covers its axis."""
    with opened("r.html") as page:
        drawn(page)
        spans = "all => all.map((one) => one.getBoundingClientRect()).map(({ top, bottom }) => [top, bottom])"
        bars = sorted(page.locator("#vendor .bars .point path").evaluate_all(spans))
        assert len(bars) == 6 and all(upper[1] <= lower[0] for upper, lower in pairwise(bars)), bars
        ticks, titles = (
            page.locator(".chart", has_text="barrier").locator(part).evaluate_all(spans)
            for part in (".xtick", ".xtitle")
        )
        assert max(bottom for _, bottom in ticks) <= titles[0][0], (ticks, titles)


for test, folder, *arguments in json.loads(sys.argv[1]):
    os.chdir(folder)
    (globals() | vars(navigation) | vars(completeness))[test](*arguments)
