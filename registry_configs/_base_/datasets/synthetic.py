data = dict(train="synthetic-train", test=["synthetic"])
