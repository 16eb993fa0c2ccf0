"""Training augmentation. Each transform is called with a Sample and a random generator."""
