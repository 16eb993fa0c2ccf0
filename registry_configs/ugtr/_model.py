name = "UGTR"
model = dict(
    type="Segmentor",
    input_size=473,
    backbone=dict(type="TimmBackbone", name="resnet50s.gluon_in1k", output_stride=8),
    neck=dict(type="ConvNeck", widths=[512], dropout=0.1),
    head=dict(type="UncertaintyTransformerHead"),
    losses=dict(
        bce=dict(type="SummedBCELoss", outputs=dict(prediction=1, sample=0.5)),
        object_logits=dict(type="ObjectLogitLoss", outputs=["sample"], weight=0.1),
        prototypes=dict(type="PrototypeSpreadLoss", weight=0.1),
    ),
)
