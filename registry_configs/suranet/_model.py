name = "SurANet-C"
model = dict(
    type="Segmentor",
    input_size=352,
    backbone=dict(type="TimmBackbone", name="convnext_tiny.fb_in1k"),
    neck=dict(type="TextureNeck", levels=4, width=32),
    head=dict(type="SurroundHead"),
    targets=dict(edge=dict(type="Edge"), surround=dict(type="GaussianSurround", sigma=50)),
    losses=dict(
        structure=dict(type="StructureLoss"),
        edge=dict(type="StructureLoss", target="edge"),
        surround=dict(type="StructureLoss", target="surround"),
        contrastive=dict(type="SurroundContrastiveLoss", sampling="scct"),
    ),
    min_max=True,
)
