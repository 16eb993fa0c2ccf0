import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

import codbench
from codbench.engine.checkpoint import Checkpoint, read_checkpoint, save_checkpoint
from codbench.engine.config import merge
from codbench.errors import CodbenchError


def test_training_state_keeps_its_types(tmp_path):
    state = {3: (1, [None, "a"]), "milestones": Counter([4, 4]), "best": -float("inf"), "tensor": 1}
    path = tmp_path / "a.safetensors"
    save_checkpoint(path, Checkpoint({"model": {}}, {}, state=state | {"step": torch.tensor(2.0)}))
    back = read_checkpoint(path).state
    assert back.pop("step").item() == 2
    assert back == state
    assert isinstance(back["milestones"], Counter)


def altered(source, folder, changes):
    checkpoint, path = read_checkpoint(source), folder / "altered.safetensors"
    save_checkpoint(path, replace(checkpoint, config=merge(checkpoint.config, changes)))
    return path


@pytest.mark.parametrize(
    "model",
    [
        {"type": "builtins.dict"},
        {"head": {"type": "torch.nn.Identity"}},
        {"head": {"type": "Identity"}},
        {"neck": ["builtins.dict"]},
        {"losses": {"structure": {"weight": {"type": "builtins.dict"}}}},
    ],
)
def test_a_stored_config_builds_registered_parts_only(tiny_checkpoint, tmp_path, model):
    with pytest.raises(CodbenchError, match=r"no registered part|There is no"):
        codbench.load(altered(tiny_checkpoint, tmp_path, {"model": model}))


def test_stored_imports_are_not_followed(tiny_checkpoint, tmp_path, monkeypatch):
    (tmp_path / "canary.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    codbench.load(altered(tiny_checkpoint, tmp_path, {"custom_imports": {"imports": ["canary"]}}))
    assert not (tmp_path / "ran").exists()


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_is_not_run(cli, tiny_config, tmp_path):
    torch.save({"a": Touches(tmp_path / "ran")}, tmp_path / "a.pth")
    assert "not a codbench checkpoint" in cli("test", tmp_path / "a.pth", status=1).err
    assert "safely" in cli("test", tiny_config, tmp_path / "a.pth", status=1).err
    init = ["--init", tmp_path / "a.pth", "--work-dir", tmp_path / "run"]
    assert "safely" in cli("train", tiny_config, *init, status=1).err
    assert not (tmp_path / "ran").exists()


def test_weights_that_do_not_fit(cli, tiny_config, tiny_checkpoint, tmp_path):
    with pytest.raises(CodbenchError, match=r"do not fit the model: \d+ of another shape"):
        codbench.load(tiny_checkpoint, options={"model.head.width": 12})
    torch.save({"other": torch.ones(3)}, tmp_path / "a.pth")
    init = ["--init", tmp_path / "a.pth", "--work-dir", tmp_path / "run"]
    assert "do not fit" in cli("train", tiny_config, *init, status=1).err


def test_damaged_and_newer_files_are_named(tiny_checkpoint, tmp_path):
    path = tmp_path / "a.safetensors"
    path.write_bytes(tiny_checkpoint.read_bytes()[:-100])
    with pytest.raises(CodbenchError, match=r"a\.safetensors is a damaged checkpoint"):
        codbench.load(path)
    save_file({}, path, {"codbench": json.dumps({"format": 2})})
    with pytest.raises(CodbenchError, match=r"checkpoint format 2.*Upgrade"):
        codbench.load(path)
