"""The README's examples run as they stand, the docs' commands parse, and their links lead on."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from PIL import Image

import codbench
from codbench.cli import build_app
from codbench.cli._arguments import spread_variadic_options
from codbench.data.synthetic import write_synthetic_set
from codbench.errors import CodbenchError
from codbench.io.images import read_prediction
from codbench.results.store import read_records

REPOSITORY = Path(__file__).parents[1]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)
PAGES = [
    page
    for pattern in ("*.md", "docs/*.md", "registry_configs/*/*.md")
    for page in REPOSITORY.glob(pattern)
]
APP = typer.main.get_command(build_app())
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY))
)


def test_the_examples(cli, tmp_path, monkeypatch):
    try:
        codbench.load("cod-auto")
    except CodbenchError as error:
        if "Cannot get the pretrained weights" not in str(error):
            raise
        pytest.skip("the Hub is out of reach")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CODBENCH_DATA", str(data := tmp_path / "cod"))
    write_synthetic_set(data / "TrainValDataset", 2, seed=1)
    write_synthetic_set(data / "TestDataset/CAMO", 2, seed=2)
    shutil.copytree(data / "TestDataset/CAMO/GT", "their_maps/CAMO")
    Image.open(next(data.rglob("Imgs/*.png"))).resize((240, 180)).save("photo.jpg")

    variables = {}
    for language, code in BLOCKS:
        if named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, variables)
        else:
            for line in code.replace("$CODBENCH_DATA", str(data)).splitlines():
                program, *words = shlex.split(line, comments=True)
                if program == "codbench":
                    cli(*words)
                else:  # installing, and `make`, which is what runs this
                    assert program in ("pip", "make")

    assert read_prediction(Path("masks/photo.png")).shape == variables["mask"].shape == (180, 240)
    assert {record.method for record in read_records(Path("results/records"))} == {"mine", "fill"}
    assert Path("results/site/index.html").exists()


@pytest.mark.parametrize("script", ["train", "test"])
def test_the_tools_are_the_commands(script):
    words = [sys.executable, REPOSITORY / f"tools/{script}.py", "--help"]
    assert "--cfg-options" in subprocess.run(words, capture_output=True, text=True).stdout


@each_page
def test_the_commands_on_a_page_parse(page):
    text = page.read_text().replace("\\\n", " ").replace(" && ", "\n")
    for line in re.findall(r"^ *codbench ((?!is )[a-z-]+(?: .*)?)$", text, re.MULTILINE):
        command, words = APP, spread_variadic_options(shlex.split(line, comments=True))
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        context = command.make_context(command.name, words)
        assert context.allow_extra_args or not context.args, line


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
