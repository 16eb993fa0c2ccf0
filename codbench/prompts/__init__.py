"""Prompts: their value, file format, simulators and rasters."""

from codbench.prompts.derive import as_type
from codbench.prompts.prompt import PROMPT_TYPES, ObjectPrompt, Prompt, PromptType
from codbench.prompts.prompt_set import ImagePrompt, PromptSet
from codbench.prompts.raster import draw_marks, fill_sketch, paint, signed_distance
from codbench.prompts.simulation import simulate
from codbench.prompts.sources import is_simulated, open_prompts, read_prompts
from codbench.prompts.styles import STYLES

__all__ = [
    "PROMPT_TYPES",
    "STYLES",
    "ImagePrompt",
    "ObjectPrompt",
    "Prompt",
    "PromptSet",
    "PromptType",
    "as_type",
    "draw_marks",
    "fill_sketch",
    "is_simulated",
    "open_prompts",
    "paint",
    "read_prompts",
    "signed_distance",
    "simulate",
]
