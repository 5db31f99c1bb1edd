"""Makes a working app from a description, which a model may write."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

from agentlint.factory.desktop.domain import DesktopDomain
from agentlint.factory.exchange.site import site_of
from agentlint.factory.roles import MeteredModel
from agentlint.factory.rollouts import play, screenshot
from agentlint.gym_env.desktop.hub.description import APPS, LAYOUTS, THEMES, icons, parse_description
from agentlint.gym_env.desktop.hub.schema import TYPES, Schema
from agentlint.gym_env.desktop.solver import find_solvable_app
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.recording import to_png
from agentlint.gym_env.sandboxes.files import write_files
from agentlint.gym_env.yaml_files.parsing import read_bytes
from agentlint.harness.replies import code_in
from agentlint.plugin.model import ModelSpec
from agentlint.plugin.models import open_model


@dataclass(frozen=True)
class BuiltApp:
    schema: Schema
    folder: Path
    files: dict[str, str | bytes]
    tried: int  # tasks that were solved in it by real clicks


def make_app(
    description: Path | None, *, about: str, model: ModelSpec | None, rounds: int, out: Path | None, dry_run: bool
) -> BuiltApp:
    """Builds the app in `description`, or one that `model` describes from `about`, tries it, and saves it."""
    if description:
        description = description / "app.yaml" if description.is_dir() else description
        source = read_bytes(description)
        if description.name == "app.yaml" and description.with_name("site").is_dir():  # an earlier build
            out = out or description.parent
    else:
        assert model
        source = _describe(MeteredModel(open_model(model), 0), about, rounds)
    origin = description or "the model's description"
    schema = parse_description(source, origin)
    folder = out or Path("apps", schema.name)
    _check_folder(folder, source)
    files, tried = _build(schema, source, origin)
    if not dry_run:
        folder.mkdir(parents=True, exist_ok=True)
        write_files(files, folder)
    return BuiltApp(schema, folder, files, tried)


def _describe(model: MeteredModel, about: str, rounds: int) -> bytes:
    """A description that loads. The model is shown each mistake."""
    system = (
        "You describe a mock web app in YAML. Answer with one code block, in the form of this example, with "
        f"made-up data.\n```yaml\n{(APPS / 'helpdesk.yaml').read_text(encoding='utf-8')}```\n"
        f"Field types: {', '.join(TYPES)}. Layouts: {', '.join(LAYOUTS)}. Themes: {', '.join(THEMES)}. "
        f"Icons: {', '.join(icons())}. The first field of a collection is its title."
    )
    again = mistake = ""
    for _ in range(rounds):
        source = code_in(model.answer("author", system, f"The app: {about}", again), "collections")
        try:
            parse_description(encoded := source.encode(errors="replace"), "the description")
        except TaskError as error:
            mistake, again = str(error), f"Your last answer:\n```yaml\n{source}\n```\nWhat was wrong: {error}"
        else:
            return encoded
    raise TaskError(f"{model.model.name} wrote no valid description in {rounds} tries. The last: {mistake}")


def _build(schema: Schema, source: bytes, name: object) -> tuple[dict[str, str | bytes], int]:
    """Opens the app, and works each kind of control that it has."""
    entry = find_solvable_app(schema)
    domain, state = DesktopDomain(entry), entry.sample(Random(0))
    if problems := schema.problems(state):
        raise TaskError(f"{name}: in its sample data, {problems[0]}")
    files: dict[str, str | bytes] = {"app.yaml": source, "site/state.json": json.dumps(state)}
    files |= {f"site/{path}": text for path, text in site_of(entry.app).items()}
    files["screenshot.png"] = to_png(screenshot(Task("Look.", entry.app, state)))
    templates = [name for name in domain.templates if name.endswith(".named") or "." not in name]
    specs = [spec for seed, template in enumerate(templates) if (spec := domain.instantiate(template, seed))]
    with tempfile.TemporaryDirectory() as scratch:
        for spec in specs:
            states = domain.build_states(spec, domain.draft(spec))
            task = domain.write(spec, states, domain.write_reward(spec.description), Path(scratch) / "task")
            if (played := play(domain.environment, task)).reward < 1:
                cause = played.problem or "the clicks gave another result; do two things on the screen share a name?"
                raise TaskError(f"{name}: the app cannot do this: {spec.description.instruction} ({cause})")
    return files, len(specs)


def _check_folder(folder: Path, source: bytes) -> None:
    """An earlier build is replaced only if it holds this very description, so that no edit is lost."""
    description = folder / "app.yaml"
    is_ours = description.is_file() and description.read_bytes() == source
    if description.is_file() and not is_ours:
        raise TaskError(
            f"{folder}: holds something else, an app whose description differs, so it is left alone; "
            f"edit {description} and give that, or remove the folder, or name another with --out"
        )
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir()) and not is_ours):
        raise TaskError(f"{folder}: holds something else, so it is left alone; name another folder with --out")
