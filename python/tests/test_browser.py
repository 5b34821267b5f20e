"""The tests of the pages prove nothing unless the browser notices each kind of fault."""

from browser import HOSTILE, picture, settle


def test_each_kind_of_fault_is_noted(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(f"<script>throw Error('thrown')</script><p>{HOSTILE}")
    settle(browser.open(path))
    assert {"error: thrown", "dialog: 1", f"request: {tmp_path.as_uri()}/x"} <= set(browser.faults)
    assert any(fault.startswith("console: ") for fault in browser.faults)
    browser.faults.clear()


def test_a_picture_changes_only_with_the_canvas(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text("<canvas></canvas>")
    page = browser.open(path)
    blank = picture(page)
    assert picture(page) == blank
    page.evaluate("document.querySelector('canvas').getContext('2d').fillRect(0, 0, 1, 1)")
    assert picture(page) != blank
