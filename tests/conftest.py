import os
from dataclasses import dataclass
from pathlib import Path

import pytest

# Read before the fixture below hides it from the commands under test.
REAL_DATA = os.environ.get("CODBENCH_DATA")


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CODBENCH_DATA", raising=False)
        patch.setenv("CODBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The real data root. Reference predictions and lists lie beside it."""
    if not REAL_DATA:
        pytest.skip("CODBENCH_DATA is not set")
    return Path(REAL_DATA).resolve()


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `codbench ...` in this process, and asserts its exit status."""
    from codbench.cli import main

    def run(*words, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.out + outcome.err
        return outcome

    return run
