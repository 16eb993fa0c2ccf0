"""The record: one method's scores on one image set, and all that is needed to trust them."""

from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import Field

from codbench.results.documents import Strict

FORMAT = 1
RECIPE_KEYS = (
    "model",
    "train_pipeline",
    "train_prompts",
    "train_prompt_types",
    "optim_wrapper",
    "param_scheduler",
    "train_cfg",
    "stages",
)


class ImageSet(Strict):
    """`fingerprint` covers the names and the decoded masks; `expected` is the split's full size."""

    name: str
    count: int
    expected: int | None = None
    fingerprint: str
    synthetic: bool = False

    @property
    def extent(self) -> str:
        """ "250", or "99 of 2026" for a partial split."""
        whole = self.expected in (None, self.count)
        return str(self.count) if whole else f"{self.count} of {self.expected}"


class PromptsUsed(Strict):
    """The test prompts. `name` is a simulator's style or a prompt file's stem."""

    type: Literal["point", "box", "scribble", "sketch"]
    origin: Literal["human", "model-labelled", "simulated", "not stated"]
    name: str
    fingerprint: str

    @property
    def description(self) -> str:
        origin = "origin not stated" if self.origin == "not stated" else self.origin
        return f"{self.type} prompts ({origin}: {self.name})"


class Record(Strict):
    """Fields that only a run of ours can know are None in a record of someone else's maps."""

    format: Literal[1] = 1
    method: str
    group: str | None = None  # the ablation that this row belongs to
    schedule: str | None = None
    seed: int | None = None
    test_set: ImageSet
    training_set: ImageSet | None = None
    trained: bool | None = None  # False: the method needs no training
    prompts: PromptsUsed | None = None
    seen_in_training: list[str] = Field([])  # test images whose files are in the training set

    scores: dict[str, float]
    names: list[str]
    per_image: dict[str, list[float]]  # score key -> a value for each of `names`
    curves: dict[str, list[float]]  # curve key -> 256 values, threshold rising
    maps_fingerprint: str  # of the names and the 8-bit maps as they were scored

    source: Literal["run", "maps"] = "run"
    config: dict[str, Any] | None = None
    command: str | None = None
    job_key: str | None = None
    parameters: int | None = None
    training_seconds: float | None = None
    latency_ms: float | None = None
    hardware: str | None = None
    training_hardware: str | None = None
    precision: str | None = None
    versions: dict[str, str] = Field({})
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    @property
    def recipe(self) -> dict[str, Any]:
        """What seeds of one experiment have in common."""
        config = self.config or {}
        loader = config.get("train_dataloader") or {}
        shared = {key: config.get(key) for key in RECIPE_KEYS}
        return shared | {key: loader.get(key) for key in ("batch_size", "views")}

    @property
    def label(self) -> str:
        return f"{self.method} ({self.schedule})" if self.schedule else self.method

    @property
    def synthetic(self) -> bool:
        return self.test_set.synthetic or bool(self.training_set and self.training_set.synthetic)
