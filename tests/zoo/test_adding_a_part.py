import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/adding-a-part.md").read_text()
PARTS, CONFIG, TESTS = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def python(tmp_path):
    """Runs in another process, so that the example's parts stay out of this one's registries."""
    for name, text in {"my_parts.py": PARTS, "gated.py": CONFIG, "test_mine.py": TESTS}.items():
        (tmp_path / name).write_text(text)

    def run(*words):
        done = subprocess.run(
            [sys.executable, *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_page_s_commands_check_train_and_test_its_parts(python, tmp_path):
    (commands,) = re.findall(r"```bash\n(.*?)```", PAGE, re.DOTALL)
    checked, *_ = [python("-m", *line.split()) for line in commands.splitlines()]
    assert checked == "BrierLoss: passed\nChannelGate: passed\n"
    (record,) = (tmp_path / "results/records").rglob("*.json")
    assert "ChannelGate" in record.read_text()


def test_an_entry_point_registers_parts_and_the_page_s_tests_pass(python, tmp_path):
    (group,) = re.findall(r'\[project\.entry-points\."(.*)"\]', PAGE)
    installed = tmp_path / "my_parts-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: my-parts\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nmy_parts = my_parts\n")
    (tmp_path / "test_mine.py").write_text(TESTS.replace("import my_parts\n", ""))
    assert "3 passed" in python("-m", "pytest", "test_mine.py")
