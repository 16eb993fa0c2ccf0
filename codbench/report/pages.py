"""HTML from the templates beside this module. Every value is escaped."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from codbench.metrics.keys import LOWER_IS_BETTER
from codbench.report import columns


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("codbench.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals.update(
        LABELS=columns.LABELS,
        LOWER_IS_BETTER=LOWER_IS_BETTER,
        shown_interval=columns.shown_interval,
    )
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)
