import os
import sqlite3
import unicodedata
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.research.documents import LONGEST_PASSAGE, passages_in
from agentlint.gym_env.research.folder import FolderSearch, cache_file
from agentlint.gym_env.research.index import PassageIndex


def found(search, query):
    return [page.source for page in search.search(query, 5)]


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("how hot is a firing", "guide/kiln.md#firing"),
        ("wheel.spin()", "api.html#wheel.spin"),
        ("BEECH AND NOT (ash*", "glaze.rst#ash"),
        ("서울", "가마.txt#top"),
        ("도자기축제의 방문객", "가마.txt#top"),
        ("흙", "가마.txt#top"),
        (unicodedata.normalize("NFD", "축제"), "가마.txt#top"),
    ],
)
def test_a_search_finds_its_passage(documents, query, source):
    assert found(FolderSearch(documents), query)[0] == source


def test_pages_are_read_as_a_person_sees_them(documents):
    search = FolderSearch(documents)
    assert search.sources() == [
        *("api.html#wheel.spin", "api.html#wheel", "glaze.rst#ash", "guide/kiln.md#firing", "가마.txt#top")
    ]
    assert search.read("api.html#wheel").text == "Afterword.\n\n| Clay | Red & grey |\n\n    a = 1\n    if a:\n      b"
    assert search.read("api.html#wheel.spin").next == "api.html#wheel"
    assert search.read("guide/kiln.md").title == "The kiln"
    assert not found(search, "hiddenword menuword")


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (b"<main hidden>Old.</main><main>New.</main>", "New."),
        (b"<body hidden>Shown by a script.", "Shown by a script."),
        (b"<details><summary>Why</summary>Because.</details>", "Why\n\nBecause."),
    ],
)
def test_a_page_keeps_its_text(page, text):
    assert [passage.text for passage in passages_in("a.html", page)] == [text]


@given(st.text() | st.text("\"'*^:(){}-+,. \0\ud800NEARor가%#"))
def test_any_query_or_source_stays_text(text):
    index = PassageIndex.of({"zq.md": "zqzq"})
    assert found(index, f"zqzq {text}") == ["zq.md#top"]
    assert index.read(text) is None


@given(st.lists(st.sampled_from(["word ", "x" * 3500, "\n", "\n\n", " \n\n" * 2000, "long line " * 400]), max_size=8))
def test_cutting_into_passages_loses_nothing(parts):
    passages = passages_in("a.txt", "".join(parts).encode())
    assert "".join("".join(passage.text for passage in passages).split()) == "".join("".join(parts).split())
    assert all(len(passage.text) <= LONGEST_PASSAGE for passage in passages)


def test_files_as_windows_saves_them(documents):
    for file in documents.rglob("*.*"):
        saved = file.read_text().replace("\n", "\r\n").encode("utf-8-sig")
        assert passages_in(file.name, saved) == passages_in(file.name, file.read_bytes())


def test_the_index_is_kept_and_follows_changes(documents, monkeypatch):
    FolderSearch(documents).close()
    parsed = []
    monkeypatch.setattr(
        "agentlint.gym_env.research.folder.passages_in",
        lambda path, data: parsed.append(path) or passages_in(path, data),
    )
    search = FolderSearch(documents)
    before = (file := documents / "glaze.rst").stat()
    file.write_text(file.read_text().replace("beech", "birch"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    (documents / "api.html").unlink()
    (documents / "new [1] #2.md").write_text("Porcelain")
    search.refresh()
    assert parsed == ["glaze.rst", "new [1] #2.md"]
    assert found(search, "beech wheel") == []
    assert found(search, "birch") == ["glaze.rst#ash"]
    assert search.read(found(search, "porcelain")[0]).text == search.read("new [1] %232.md#top").text == "Porcelain"


def test_a_damaged_index_is_made_again(documents):
    FolderSearch(documents).close()
    cache_file(documents).write_bytes(b"rubbish" * 1000)
    assert found(FolderSearch(documents), "beech")


def test_an_index_whose_words_are_damaged_is_made_again(documents):
    FolderSearch(documents).close()
    with closing(sqlite3.connect(cache_file(documents))) as index, index:
        index.execute("UPDATE words_data SET block = x'ffffffffffffffffffffffff'")
    (documents / "new.md").write_text("Hornbeam grows slowly.")
    assert found(FolderSearch(documents), "beech")


def test_what_is_hidden_outside_or_not_text_is_left_out(documents, tmp_path):
    (tmp_path / "secret.md").write_text("password")
    (documents / "link.md").symlink_to(tmp_path / "secret.md")
    (documents / "up").symlink_to(tmp_path)
    (documents / ".notes.md").write_text("password")
    (documents / "wide.txt").write_text("password", "utf-16")
    os.mkfifo(documents / "pipe.txt")
    search = FolderSearch(documents)
    assert (found(search, "password"), search.read("../secret.md")) == ([], None)
    assert search.passed_over() == {"wide.txt": "not UTF-8 text"}


def test_a_folder_with_no_documents_is_refused(tmp_path):
    with pytest.raises(SetupError, match="holds no document"):
        FolderSearch(tmp_path)


def test_the_list_of_sources_follows_what_another_process_indexes(documents):
    search = FolderSearch(documents)
    assert "new.txt#top" not in search.sources()
    (documents / "new.txt").write_text("New.")
    FolderSearch(documents).close()
    search.refresh()
    assert "new.txt#top" in search.sources()


def test_markdown_is_cut_at_its_headings_and_not_in_code():
    text = "# Été `a` ##\none\n```\n# code\n```\nTwo\nlines\n---\ntwo\n> ## C#\n> three"
    assert [(one.source, one.heading, one.text) for one in passages_in("a.md", text.encode())] == [
        ("a.md#été-a", "Été `a`", "one\n```\n# code\n```"),
        ("a.md#two-lines", "Two lines", "two"),
        ("a.md#c", "C#", "> three"),
    ]


def test_a_page_that_is_nested_too_deeply_is_passed_over(documents):
    (documents / "deep.html").write_text("<div>x" * 10**6)
    assert FolderSearch(documents).passed_over() == {"deep.html": "a page is nested over 5,000 deep"}
