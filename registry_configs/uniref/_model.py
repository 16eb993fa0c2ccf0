_base_ = "../sam/_drawn.py"

name = "UniRef++"
model = dict(neck=dict(type="UniFusion"), losses=dict(dice=dict(weight=0.5)))
