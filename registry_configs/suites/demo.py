"""Two small models on the synthetic set: needs no data and no download."""

models = ["sinetv2-demo", "conv-demo"]
datasets = ["synthetic"]
