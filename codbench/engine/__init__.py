"""Training on MMEngine's Runner, checkpoints, the feature cache and prediction."""
