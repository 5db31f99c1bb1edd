import shutil
from pathlib import Path

import pytest

SAVED = Path(__file__).parent / "6b0a0d8"  # by make.py
DEMO = Path(__file__).parents[2] / "examples" / "demo"


@pytest.fixture
def saved():
    return lambda name: (SAVED / f"{name.replace('/', '--')}.saved").read_bytes()


@pytest.fixture
def released(project):
    """The demo project as the release left it."""
    shutil.copytree(DEMO, project.root, dirs_exist_ok=True)
    for file in SAVED.glob("project--*"):
        project.write(file.stem.removeprefix("project--").replace("--", "/"), file.read_bytes())
    project.commit()
    return project
