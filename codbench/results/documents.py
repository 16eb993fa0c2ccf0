"""What the versioned files share: strict fields, and errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from codbench.errors import CodbenchError


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


@contextmanager
def validating(path: Path, kind: str, known_format: int = 1) -> Iterator[None]:
    """Turn a failure to validate the `kind` of file at `path` into one message."""
    try:
        yield
    except ValidationError as error:
        problems = {".".join(map(str, each["loc"])): each for each in error.errors()}
        stated = problems.get("format", {}).get("input")  # type: ignore[call-overload]
        if isinstance(stated, int) and stated > known_format:
            raise CodbenchError(
                f"{path} has {kind} format {stated}, and this codbench reads format "
                f"{known_format}. Upgrade codbench."
            ) from error
        place, problem = next(iter(problems.items()))
        reason = problem["msg"].removeprefix("Value error, ")
        raise CodbenchError(
            f"{path} is a damaged {kind}: {f'{place}: ' if place else ''}{reason}."
        ) from error
