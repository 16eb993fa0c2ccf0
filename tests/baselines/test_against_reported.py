import csv

import numpy as np
import pytest

from codbench.bench.steps.against_reported import AgainstReported
from codbench.bench.suite import SuiteRun, load_suite, plan_jobs
from codbench.errors import CodbenchError
from codbench.io.shipped import shipped_suites
from codbench.metrics import Tally
from codbench.registry import SUITE_STEPS
from codbench.results.from_scores import make_record
from codbench.results.record import PromptsUsed


def record(method, rows_found=8, style=None):
    """Half of the image is the object, so the MAE is (8 - rows_found) / 16."""
    mask, prediction, tally = np.zeros((16, 16), bool), np.zeros((16, 16), np.uint8), Tally()
    mask[:8], prediction[:rows_found] = True, 255
    tally.add("image", prediction, mask)
    prompts = style and PromptsUsed(
        type="sketch", origin="simulated", name=style, fingerprint=style
    )
    return make_record(
        tally.result(), method=method, test_name="CAMO", expected=250, prompts=prompts
    )


def compare(out, records, source, methods):
    text = AgainstReported(source, methods)(SuiteRun(None, None, out, records=records))
    with (out / "against-reported" / f"{source}-table-2.csv").open() as file:
        return text, [row for row in csv.DictReader(file) if row["Test set"] == "CAMO"]


def test_seeds_are_averaged_and_a_missing_row_stays_empty(tmp_path):
    records = [record("ours", 7), record("ours", 5), record("stray")]
    text, (ours, absent) = compare(tmp_path, records, "suranet", {"ours": "SINet", "b": "pfnet"})
    figures = [float(ours[f"MAE {each}"]) for each in ("measured", "reported", "difference")]
    assert figures == pytest.approx([0.125, 0.100, 0.025])
    assert ours["Measured with"] == "1 of 250 test images; 2 seeds"
    assert (absent["S measured"], absent["S reported"], absent["S difference"]) == ("", "0.782", "")
    assert "+0.025" in text
    assert "matched with no row: stray" in text


def test_each_prompt_type_and_source_has_its_own_line(tmp_path):
    records = [record("R2CNet", 7, "rough"), record("R2CNet", 6, "sloppy")]
    _, rows = compare(tmp_path, records, "deepsketchcamo", {"R2CNet": "RefCOD"})
    assert [(row["Method"], row["MAE measured"], row["MAE reported"]) for row in rows] == [
        ("R2CNet, scribble", "", "0.135"),
        ("R2CNet, sketch", "0.0625", "0.133"),
        ("R2CNet, sketch", "0.125", "0.133"),
    ]
    assert "simulated: sloppy" in rows[2]["Measured with"]


def test_a_name_that_the_table_lacks():
    with pytest.raises(CodbenchError, match="Did you mean SurANet-"):
        AgainstReported("suranet", ["SurANet"])


@pytest.mark.parametrize("name", shipped_suites())
def test_shipped_suites_compare_only_methods_that_they_run(name, tmp_path):
    suite = load_suite(name)
    steps = [SUITE_STEPS.build(step) for step in suite.after if step["type"] == "AgainstReported"]
    compared = {method for step in steps for method, _ in step.rows}
    assert compared <= {job.config["name"] for job in plan_jobs(suite, None, tmp_path)}


@pytest.mark.parametrize(
    ("suite", "rows"),
    [("paper-suranet", 9), ("suranet-table-3", 6), ("suranet-table-4", 6), ("suranet-table-5", 4)],
)
def test_a_dry_run_prints_the_reported_side_and_writes_nothing(cli, tmp_path, suite, rows):
    printed = cli("bench", suite, "--dry-run", "--out", tmp_path).out
    assert printed.count("not run") == 3 * rows
    assert "0.839" in printed
    assert not any(tmp_path.iterdir())
