"""The contract tests that every part must pass, ours and a plugin's. They need no pytest."""

from codbench.testing.declarations import BrokenContract
from codbench.testing.hosts import NoHost
from codbench.testing.models import check_model
from codbench.testing.parts import check_part, registered_parts

__all__ = ["BrokenContract", "NoHost", "check_model", "check_part", "registered_parts"]
