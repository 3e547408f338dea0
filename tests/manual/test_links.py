"""Every link of the manual leads somewhere, and its index leads to every page."""

import pytest

from tests.manual.pages import PAGES, ROOT, anchors, links, name_of

INDEX = ROOT / "docs/README.md"


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_to_files_and_headings(page):
    assert [link for link in links(page) if not leads_somewhere(page, link)] == []


def test_the_index_lists_every_page():
    pages = {page.name for page in INDEX.parent.glob("*.md") if page != INDEX}
    assert pages - set(links(INDEX)) == set(), "Add it to docs/README.md."
