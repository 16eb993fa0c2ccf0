# The student of the suite pseudo-labels: light enough to train nine times in a few minutes.
_base_ = ["../_base_/datasets/standard.py", "../_base_/schedules/cpu.py"]

name = "Student (ResNet-18)"
model = dict(
    type="Segmentor",
    input_size=160,
    backbone=dict(type="TimmBackbone", name="resnet18.a1_in1k", out_indices=[2, 3, 4]),
    head=dict(type="ConvHead", width=64),
    losses=dict(structure=dict(type="StructureLoss")),
)
train_pipeline = [dict(type="RandomFlip"), dict(type="RandomCrop", smallest=0.7)]
optim_wrapper = dict(paramwise_cfg=None)
train_cfg = dict(max_epochs=5)
