"""The scorer: arrays in, scores out."""
