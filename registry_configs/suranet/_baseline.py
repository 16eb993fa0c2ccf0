# SINetV2 on four levels.
_base_ = "_sae.py"

model = dict(head=dict(type="GroupReversalHead"), losses=dict(edge=None, surround=None))
