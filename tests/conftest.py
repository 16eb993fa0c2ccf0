import os
from dataclasses import dataclass
from pathlib import Path

import pytest

# Tests run side by side on tiny inputs, where more threads only contend.
os.environ.setdefault("OMP_NUM_THREADS", "1")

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


TINY_CONFIG = """
model = dict(
    input_size=32,
    backbone=dict(type="TimmBackbone", name="test_resnet", pretrained=False),
    head=dict(type="ConvHead", width=8, depth=1, dropout=0.3),
    losses=dict(structure=dict(type="StructureLoss")),
)
schedule = "tiny"
data = dict(train={train!r}, test=[{test!r}])
train_pipeline = [dict(type="RandomFlip"), dict(type="RandomCrop"), dict(type="Enhance")]
train_dataloader = dict(batch_size=4)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=0.01))
param_scheduler = [dict(type="MultiStepLR", milestones=[4, 7], by_epoch=False)]
train_cfg = dict(max_epochs=3)
runtime = dict(precision="fp32")
"""


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """A folder with the synthetic sets `learn` (12 images) and `exam` (5)."""
    from codbench.data.synthetic import write_synthetic_set

    root = tmp_path_factory.mktemp("tiny")
    write_synthetic_set(root / "learn", 12, seed=5)
    write_synthetic_set(root / "exam", 5, seed=6)
    return root


@pytest.fixture(scope="session")
def tiny_config(tiny_data):
    """A config file that trains on `tiny_data` in a fraction of a second."""
    path = tiny_data / "tiny.py"
    path.write_text(
        TINY_CONFIG.format(train=str(tiny_data / "learn"), test=str(tiny_data / "exam"))
    )
    return path


@pytest.fixture(scope="session")
def tiny_checkpoint(tiny_config, tmp_path_factory):
    from codbench.engine.config import load_config
    from codbench.engine.training import train

    return train(load_config(tiny_config), None, tmp_path_factory.mktemp("trained"))
