"""Losses, and the targets that they derive from the mask."""
