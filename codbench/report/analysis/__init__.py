"""A local report on where runs succeed and fail: by image, by class, and in pictures."""
