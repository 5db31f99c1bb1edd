"""Validates parsed YAML against pydantic models, with errors that give the file, the line and the key.

To read a file, `parse` it, and `validate` the result inside `blaming`. Raise `Mistake` for a rule that a model cannot
state. pydantic is slow to import, so neither `check` nor a desktop's worker may import this module.
"""

import re
import reprlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import Place, dotted, line_of

Text = Annotated[str, Field(min_length=1)]
ONE_OR_LIST = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
# What a value must be, by the type of pydantic's error. For other types, its own words are clear.
_WANTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
    "is_instance_of": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "dict_type": "a mapping",
    "too_short": "a list of one or more",
}


class Mistake(TaskError, ValueError):
    """An error in a document. `place` is the keys that lead to it, and `line` its line within a block of text there.

    As a `ValueError` it may be raised in a model's validator, and `place` then starts from that model or field.
    """

    def __init__(self, cause: str, place: Place = (), line: int = 0) -> None:
        super().__init__(dotted(place, cause))
        self.cause, self.place, self.line = cause, place, line


class YamlModel(BaseModel):
    """The keys of one mapping in a file. Any other key is a mistake."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, given: Any) -> Any:
        check_keys(given, cls.model_fields)
        return given

    @property
    def given(self) -> dict[str, Any]:
        """The keys that the file gives, with their values."""
        return {key: value for key, value in self if key in self.model_fields_set}


class StrictModel(YamlModel):
    """A model that converts nothing: `"3"` is no number, and `1` is not true."""

    model_config = ConfigDict(strict=True)


M = TypeVar("M", bound=YamlModel)


def validate(model: type[M], document: Any) -> M:
    """`document` as a `model`. Raises `Mistake` for the first thing that is wrong with it."""
    try:
        return model.model_validate(document)
    except ValidationError as invalid:
        raise _first_mistake(invalid, document) from None


def check_keys(given: Any, keys: Collection[str]) -> None:
    """Raises `Mistake` unless `given` is a mapping whose keys are among `keys`."""
    listing = f"the keys are: {', '.join(keys)}"
    if not isinstance(given, dict):
        raise Mistake(f"must be a mapping, {_found(given)}; {listing}")
    for key in given:
        if key not in keys:
            close = get_close_matches(str(key), list(keys), 1)
            advice = f"did you mean {close[0]!r}?" if close else listing
            raise Mistake(f"there is no key {key!r}; {advice}", (key,))


def check_version(document: Any, version: int | str, *older: int | str) -> None:
    """Refuses another version of the format. Call it before `validate`: a newer file's keys are no mistakes."""
    if isinstance(document, dict) and document.get("version") not in (version, *older):
        found = f"not {document['version']!r}" if "version" in document else "which is missing"
        raise Mistake(f"this release reads 'version: {version}', {found}", ("version",))


def check_choice(value: str, choices: Collection[str], *place: str) -> str:
    """`value`, if it is one of `choices`."""
    if value not in choices:
        raise Mistake(f"{value!r} is not one of: {', '.join(choices)}", place)
    return value


def one_of(*choices: str) -> AfterValidator:
    """An annotation for text that must be one of `choices`."""
    return AfterValidator(lambda value: check_choice(value, choices))


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Places any `TaskError` below these keys."""
    try:
        yield
    except TaskError as error:
        raise _below(keys, error) from None


@contextmanager
def blaming(source: str | bytes, name: object) -> Iterator[None]:
    """Puts the file's name and the line before any `TaskError` about what `source` holds."""
    try:
        yield
    except TaskError as error:
        mistake = _below((), error)
        raise TaskError(f"{name}: line {line_of(source, mistake.place, mistake.line)}: {mistake}") from None


def _below(keys: Place, error: Exception) -> Mistake:
    if isinstance(error, Mistake):
        return Mistake(error.cause, (*keys, *error.place), error.line)
    return Mistake(str(error), keys)


def _first_mistake(invalid: ValidationError, document: Any) -> Mistake:
    """One mistake in our words, out of pydantic's list."""
    errors = [(_place(error["loc"], document), error) for error in invalid.errors()]
    # Each member of a union has an error of its own. The deepest is from the member that the author meant.
    start = errors[0][0]
    place, error = max((pair for pair in errors if pair[0][: len(start)] == start), key=lambda pair: len(pair[0]))
    if cause := error.get("ctx", {}).get("error"):
        return _below(place, cause)
    if error["type"] == "missing":
        return Mistake(f"needs {error['loc'][-1]}", place)
    if error["input"] == "":
        return Mistake("is empty", place)
    if error["type"] not in _WANTED:
        return Mistake(f"{re.sub('^[A-Za-z]+ should', 'must', error['msg'])}, {_found(error['input'])}", place)
    wanted = dict.fromkeys(_WANTED[other["type"]] for at, other in errors if at == place and other["type"] in _WANTED)
    hint = "; put quotes around it" if "text" in wanted and error["input"] is not None else ""
    return Mistake(f"must be {' or '.join(wanted)}, {_found(error['input'])}{hint}", place)


def _place(location: Place, document: Any) -> Place:
    """The keys in pydantic's `location` that the document has. The others name a union's member or a missing key."""
    place = []
    for key in location:
        is_index = isinstance(document, list) and isinstance(key, int) and key < len(document)
        if is_index or (isinstance(document, dict) and key in document):
            place.append(key)
            document = document[key]
    return tuple(place)


def _found(value: Any) -> str:
    return "but is empty" if value is None else f"not {reprlib.repr(value)}"
