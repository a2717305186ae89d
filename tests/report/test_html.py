"""The report as a file: whole, small, repeatable, and safe whatever the labels hold."""

import base64
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphage
from graphage.cli import main
from graphage.dating.certainty import Certainty
from graphage.report.text import shorten_apart


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self.text += data

    def pictures(self):
        sources = (value for name, value in self.attributes if name == "src")
        return [ElementTree.fromstring(base64.b64decode(src.split(",")[1])) for src in sources]


@pytest.fixture
def written(tmp_path):
    def write(result, **options):
        result.report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


def script_data(text):
    return json.loads(re.search(r'application/json">(.*?)</script>', text, re.S)[1])


def test_the_finding_leads_and_the_file_repeats_exactly(tree, written):
    text = written(tree)
    page = Parsed(text)
    first = tree.network.labels[tree.root_probability.argmax()]
    parts = (
        f"“{first}”",
        f"correlation of {tree.expected_correlation:.2f}",
        "How it grew",
        "Settings",
    )
    places = [page.text.index(part) for part in parts]
    assert places == sorted(places)
    assert all(
        value.startswith("data:") for name, value in page.attributes if name in ("src", "href")
    )
    assert written(tree) == text


def test_a_rejected_history_has_no_probabilities(rejected, written):
    text = written(rejected)
    data, words = script_data(text), Parsed(text).text
    assert "no certainty is claimed" in words
    assert not re.search("Expect|chance|Where did it begin|How sure", words)
    assert data["drawing"]["earliest"] is None
    assert data["tables"]["edges"]["names"] == ["source", "target", "rank"]


def test_labels_stay_text_in_the_page_its_pictures_and_the_notebook(
    hostile, hostile_labels, written
):
    text = written(hostile, title="<b>x</b>")
    page, notebook = Parsed(text), Parsed(hostile._repr_html_())
    for parsed in page, notebook:
        assert hostile_labels[0] in parsed.text
        assert "b" not in parsed.tags
        assert "onerror" not in dict(parsed.attributes)
    assert "mathjax_ignore" in notebook.attributes[0][1]
    assert set(hostile_labels) <= set(script_data(text)["tables"]["nodes"]["columns"][0])
    in_pictures = {words for picture in page.pictures() for words in picture.itertext()}
    assert {label for label in hostile_labels if len(label) <= 22} <= in_pictures


def test_the_finding_singles_out_no_node_from_a_tie(written):
    star = graphage.date([("hub", leaf) for leaf in "abcdefgh"], gamma=1, root="hub")
    assert "from its root, “hub”" in (words := Parsed(written(star)).text)
    assert "Next in the estimated order" not in words


def test_an_order_that_may_be_chance_names_no_node_in_the_headline(rejected, written):
    text = written(rejected)
    assert re.fullmatch("[^“]* better than a guess.", re.search("<h1>(.*)</h1>", text)[1])
    assert not re.search(r"\+/-|standard error", Parsed(text).text)


@pytest.mark.parametrize(
    ("is_unoriented", "headline"),
    [(False, "This order may be no better than chance."), (True, "This order may be backwards.")],
)
def test_the_summarys_warning_is_the_headline(tree, is_unoriented, headline):
    certainty = Certainty.of_other_networks((-0.2, 0.6), is_unoriented)
    doubtful = replace(tree, dating=replace(tree.dating, certainty=certainty))
    words = Parsed(doubtful._repr_html_()).text.strip()
    assert words.startswith(headline)
    assert certainty.reason in doubtful.summary()
    assert words.count(certainty.reason) == 1
    assert "between -0.20 and 0.60" in words


HOURS = 3600.0 * np.array([8, 9.5, 11, 14])


def test_the_root_has_its_own_time_of_day_and_is_said_to_be_given(written):
    chain = [[0, 1], [1, 2], [2, 3]]
    ward = graphage.Network(chain, list("abcd"), HOURS[1:], True, [0], HOURS, time_unit="datetime")
    text = written(graphage.date(ward))
    assert re.search(r"1970-01-01 08:00[^.]*\.\sThat it is the root was given", Parsed(text).text)
    assert [time[-5:] for time in script_data(text)["drawing"]["time"]] == [
        "09:30",
        "11:00",
        "14:00",
    ]


@pytest.mark.parametrize(
    ("times", "unit", "shown"),
    [
        ([-4e11, 0, 4e11], "date", "-10706-"),
        ([[-np.inf, 0], [86400, 86400], [864000, 864000]], "date", "1970-01-11"),
        ([[1, 1], [2, 2], [5, np.inf]], "number", "open"),
        ([-30, -20, -10], "age", "30"),
    ],
)
def test_far_years_open_ends_and_ages_are_drawn(written, times, unit, shown):
    network = graphage.Network([[0, 1], [1, 2], [2, 3]], list("abcd"), times, time_unit=unit)
    text = written(graphage.date(network, gamma=1, check=False))
    assert "When did each edge appear?" in text
    assert ": not drawn." not in text
    cells = np.ravel(script_data(text)["tables"]["edges"]["columns"])
    assert any(cell.startswith(shown) for cell in cells)


@given(st.lists(st.text("ab(2) ", max_size=30), unique=True), st.sampled_from([12, 18]))
def test_shortening_keeps_labels_apart(middles, most):
    labels = [f"{'x' * 9}{middle}{'y' * 9}" for middle in middles] + middles
    short = shorten_apart(labels, most)
    assert len(set(short)) == len(labels)
    assert all(len(name) <= most + 5 for name in short)
    assert all(
        name == label for name, label in zip(short, labels, strict=True) if len(label) <= most
    )


def test_an_evaluation_leads_with_the_best_method_and_its_margin():
    grown = graphage.simulate(graphage.Attachment(1, 1), edges=200, seed=1)
    found = graphage.evaluate(grown, methods=["degree", "exact"], gamma=1, check=False)
    worse, better = found.scores["correlation"]
    words = Parsed(found._repr_html_()).text
    assert f"exact did best, with a correlation of {better:.2f}" in words
    assert f"{better - worse:.2f} ahead of degree" in words
    assert words.rindex("exact") < words.rindex("degree")


def test_a_senders_label_stays_text(messages, written):
    labels = [f"<b>${label}$" for label in messages.labels]
    found = graphage.change_points(graphage.Network(messages.edges, labels, messages.times, True))
    page = Parsed(written(found, check=False))
    assert found.changes[0].senders[0].label in page.text
    assert "b" not in page.tags
    assert "The model was not tested" in page.text


def test_a_large_dense_network_with_long_labels_stays_under_five_megabytes(written):
    edges = np.random.default_rng(0).integers(0, 12_000, (60_000, 2))
    labels = [f"{'<' * 200}{node}{'<' * 200}" for node in range(12_000)]
    text = written(graphage.date(graphage.Network(edges, labels), method="degree"))
    assert len(text.encode()) < 5_000_000
    assert "of 60,000 edges: the 600 oldest, and a sample" in text


@pytest.mark.parametrize(
    "edges",
    [[(0, 1)], [(0, 0)], [(0, 1), (0, 1)], [(0, 1), (2, 3)], [(0, 0), (1, 1), (2, 2)]],
    ids=str,
)
def test_the_smallest_networks_have_reports(edges, written):
    drawing = script_data(written(graphage.date(edges, method="degree")))["drawing"]
    assert len(drawing["source"]) == len(edges)


def test_a_picture_that_cannot_be_drawn_is_left_out_with_the_reason(written):
    fit = graphage.fit([(0, 1), (2, 1), (3, 1), (1, 4)], "directed", times=range(4))
    assert "Hill plot: not drawn. There are too few" in Parsed(written(fit)).text


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("date outbreak.csv --method exact --gamma 1", "grew from its root, “case089”"),
        ("fit messages.csv --directed --window 7d", "Angular density"),
        ("fit network_truth.csv --no-check", "New edges favour nodes"),
        ("tail network.csv", "Hill plot"),
        ("evaluate network_truth.csv --method degree", "Estimated against true order"),
        ("changes messages.csv", "changed once, on 2023-04-20"),
    ],
)
def test_commands_write_reports(command, expected, examples, tmp_path, capsys):
    name, file, *flags = command.split()
    path = tmp_path / "report.html"
    assert main([name, str(examples / file), *flags, "--report", str(path)]) == 0
    words = Parsed(path.read_text(encoding="utf-8")).text
    assert expected in words
    assert file in words
    assert str(examples) not in words
    assert "\t" in capsys.readouterr().out


def test_a_bad_name_is_refused_before_the_work(tree, tmp_path, capsys):
    assert main(["date", "absent.csv", "--report", str(tmp_path / "report.pdf")]) == 1
    assert "end it in .html" in capsys.readouterr().err
    with pytest.raises(graphage.InputError, match="folder does not exist"):
        tree.report(tmp_path / "no" / "report.html")
