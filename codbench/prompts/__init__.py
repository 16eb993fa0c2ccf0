"""Prompts: their value, file format, simulators and rasters."""

from codbench.prompts.prompt import PROMPT_TYPES, ObjectPrompt, Prompt, PromptType

__all__ = ["PROMPT_TYPES", "ObjectPrompt", "Prompt", "PromptType"]
