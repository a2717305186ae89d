"""The report in headless Chromium, which must be on PATH."""

import shutil

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
sync_api = pytest.importorskip("playwright.sync_api")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")

INKED = """(canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((alpha, index) => index % 4 === 3 && alpha > 0).length;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's report. Any message, error, dialog or request fails the test."""
    file, trouble, pages = tmp_path / "report.html", [], []

    def note_request(request):
        if request.url != file.as_uri() and not request.url.startswith("data:"):
            trouble.append(request.url)

    def open_report(result, **options):
        result.report(file)
        pages.append(page := browser.new_page(offline=True, **options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: trouble.append(happening))
        page.on("request", note_request)
        page.goto(file.as_uri())
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not trouble


def first_column(page):
    return page.locator("#rows tbody td:first-child").all_text_contents()


def test_the_slider_replays_growth_and_the_table_is_searched(opened, tree):
    page = opened(tree)
    canvas, slider, moment = map(page.locator, ("canvas", "#slider", "#moment"))
    whole = canvas.evaluate(INKED)
    assert moment.text_content() == "All 300 edges"
    slider.press("Home")
    assert moment.text_content() == "The first 1 of 300 edges"
    assert 0 < canvas.evaluate(INKED) < whole / 2
    page.get_by_role("button", name="Play").click()
    sync_api.expect(moment).not_to_have_text("The first 1 of 300 edges")
    slider.press("End")
    assert moment.text_content() == "All 300 edges"

    assert first_column(page) == [str(label) for label in tree.oldest(12)["node"]]
    page.fill("#search", "29")
    expected = {str(label) for label in range(301) if "29" in str(label)}
    page.get_by_role("button", name="Show more").click()
    assert first_column(page)[0] == "29"
    assert set(first_column(page)) == expected
    page.get_by_label("Edges", exact=True).check()
    page.fill("#search", "300")
    (row,) = (tree.network.edges == 300).any(axis=1).nonzero()[0]
    assert page.locator("#rows td").all_text_contents()[2] == f"{tree.rank[row]:.1f}"

    with page.expect_download() as download:
        page.get_by_role("link", name="Save as SVG").first.click()
    assert "<svg" in download.value.path().read_text(encoding="utf-8")


def test_labels_stay_text(opened, hostile, hostile_labels):
    page = opened(hostile)
    for label in hostile_labels:
        page.fill("#search", label)
        assert first_column(page) == [label]
    assert page.locator("b, [onerror]").count() == 0
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")


@pytest.mark.parametrize("name", ["hostile", "rejected", "large"])
def test_nothing_spills_over_a_phones_width(opened, request, name):
    page = opened(request.getfixturevalue(name), viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert ("an even sample" in page.locator("#matches").text_content()) == (name == "large")
    assert page.locator("#doubt").is_visible() == (name != "rejected")


def test_without_scripts_the_still_picture_stands_in(opened, tree):
    page = opened(tree, java_script_enabled=False)
    assert page.locator("#growth img").is_visible()
    assert not page.locator("#slider").is_visible()
