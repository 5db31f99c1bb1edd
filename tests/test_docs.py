import re

import pytest

from tests.manual import PAGES, ROOT, tokens


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    found = tokens(page)
    titles = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in links(page):
        path, _, anchor = target.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), target


def test_the_readme_lists_every_page():
    assert {page.relative_to(ROOT).as_posix() for page in PAGES[1:]} <= {
        target.partition("#")[0] for target in links(PAGES[0])
    }


def test_the_architecture_names_real_files():
    table = (ROOT / "docs/architecture.md").read_text().partition("| Folder | Holds |")[2].partition("\n\n")[0]
    rows = [re.findall(r"`([a-z_/]+(?:\.py|/))`", row) for row in table.splitlines()[2:]]
    assert len(rows) > 10
    for names in rows:
        folders = [ROOT / name for name in names if (ROOT / name).is_dir()]
        for name in names:
            assert (ROOT / name).exists() or any(any(folder.rglob(name.rstrip("/"))) for folder in folders), name
