# CAMO's and COD10K's training images. With no `test` list, every test set under --data is used.
data = dict(train="train")
