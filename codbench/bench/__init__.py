"""A suite becomes jobs; executors run them."""
