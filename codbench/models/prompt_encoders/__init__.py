"""Prompt encoders: a prompt becomes tokens and a dense map."""
