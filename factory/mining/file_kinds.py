"""Which of a project's files are tests, which configure the tests, and which are its source."""

import fnmatch
import re
from functools import cache

SOURCE_FOLDERS = (".", "src", "lib", "python")
TEST_FOLDERS = ("tests", "test", "testing", "__tests__", "__snapshots__", "spec", "testdata")
TEST_FILES = ("test_*.py", "*_test.py", "tests.py", "*_test.go", "*.test.*", "*.spec.*", "*_spec.rb", "*_test.rb")
# What a test runner, or Python itself, reads or runs unasked.
TEST_CONFIGURATION = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "noxfile.py"),
    *("pyproject.toml", "setup.cfg", "sitecustomize*", "usercustomize*", "*.egg-info", "*.dist-info"),
    *("__pycache__", "*.pyc", "Makefile", "makefile", "GNUmakefile", "package.json", ".npmrc", ".cargo", ".rspec"),
    *("jest.config.*", "jest.setup.*", "vitest.config.*", "vitest.setup.*", "vite.config.*", ".mocharc*"),
)
PROTECTED = (*TEST_FOLDERS, *TEST_FILES, *TEST_CONFIGURATION)
PROSE = (".md", ".rst", ".txt", ".adoc", ".lock", ".po", ".png", ".svg")


def is_test(path: str) -> bool:
    return _any_part(path, (*TEST_FOLDERS, *TEST_FILES))


def is_runnable_test(path: str) -> bool:
    """Whether the file can be named to a test runner, unlike data and helpers."""
    return _any_part(path.rpartition("/")[2], TEST_FILES)


def is_protected(path: str) -> bool:
    """Whether the verifier brings its own copy of the file."""
    return _any_part(path, PROTECTED)


def is_source(path: str) -> bool:
    return not (is_protected(path) or path.endswith(PROSE) or path.startswith((".", "docs/", "doc/")))


def _any_part(path: str, patterns: tuple[str, ...]) -> bool:
    return any(map(_compiled(patterns).match, path.split("/")))


@cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))
