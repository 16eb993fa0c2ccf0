"""The simulators' names and parameters."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from codbench.errors import CodbenchError, suggest

StyleSpec = str | Mapping[str, Any]

# The three levels are calibrated on training masks: benchmarks/sketch_simulation.py.
STYLES: dict[str, dict[str, Any]] = {
    "careful": {"roughness": 0.22},
    "rough": {"roughness": 0.55},
    "sloppy": {"roughness": 1.19},
    "hand": {"roughness": (0.1, 1.3)},
    "edges": {},
    "bezier": {"k": 8, "patches": 64},
    "click": {},
    "wrong-place": {"roughness": 0.55},
    "empty": {},
}
_LIMITS = {"roughness": (0, 5), "k": (0, 256), "patches": (1, 400)}
NUMBER = r"\d+(?:\.\d+)?"
_SETTING = rf"-({'|'.join(_LIMITS)})({NUMBER})(?:to({NUMBER}))?"
LABEL = re.compile(rf"({'|'.join(STYLES)})(?:{_SETTING})*")


@dataclass(frozen=True)
class Style:
    name: str
    parameters: dict[str, Any]

    @property
    def label(self) -> str:
        """The name, with the parameters that differ from its own: `bezier-k20`."""
        changed = (
            key + "to".join(f"{number:g}" for number in _numbers(value))
            for key, value in self.parameters.items()
            if _numbers(value) != _numbers(STYLES[self.name][key])
        )
        return "-".join([self.name, *changed])


def parse_style(spec: StyleSpec) -> Style:
    """A label, or a dict of `name` and parameters, checked and completed."""
    given = _from_label(spec) if isinstance(spec, str) else dict(spec)
    name = str(given.pop("name", ""))
    if name not in STYLES:
        raise CodbenchError(f"There is no prompt style {name!r}. {suggest(name, STYLES)}")
    for key, value in given.items():
        if key not in STYLES[name]:
            raise CodbenchError(
                f"The prompt style {name} has no parameter {key!r}. {suggest(key, STYLES[name])}"
            )
        _check(key, value)
    return Style(name, STYLES[name] | given)


def _from_label(label: str) -> dict[str, Any]:
    if not (match := LABEL.fullmatch(label)):
        return {"name": label}
    given: dict[str, Any] = {"name": match[1]}
    for key, *texts in re.findall(_SETTING, label):
        numbers = tuple(float(text) if "." in text else int(text) for text in texts if text)
        given[key] = numbers if len(numbers) > 1 else numbers[0]
    return given


def _numbers(value: Any) -> tuple:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _check(key: str, value: Any) -> None:
    low, high = _LIMITS[key]
    numbers = _numbers(value)
    is_range = key == "roughness" and len(numbers) == 2
    in_limits = all(isinstance(each, Real) and low <= float(each) <= high for each in numbers)
    if not in_limits or not (is_range or isinstance(value, Real)):
        raise CodbenchError(f"A prompt's {key} is a number from {low} to {high}, not {value!r}.")
    if key == "patches" and (not isinstance(value, int) or math.isqrt(value) ** 2 != value):
        raise CodbenchError(f"The patches form a square grid, such as 36, 64 or 81, not {value}.")
