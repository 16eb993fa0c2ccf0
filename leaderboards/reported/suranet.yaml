format: 1
label: SurANet
citation: "SurANet: Surrounding-Aware Network for Concealed Object Detection via Highly-Efficient Interactive Contrastive Learning Strategy"
tables:
- name: table-2
  caption: General (GOS) and camouflaged (COD) object segmentation methods.
  datasets: [COD10K, CAMO, CHAMELEON]
  metrics: [s_measure, weighted_f, mae, e_not_stated]
  rows:
  - method: FPN
    section: GOS
    figures: [[0.697, 0.411, 0.075, 0.691], [0.684, 0.483, 0.131, 0.677], [0.794, 0.590, 0.075, 0.783]]
  - method: MaskRCNN
    section: GOS
    figures: [[0.613, 0.402, 0.080, 0.748], [0.574, 0.430, 0.151, 0.715], [0.643, 0.518, 0.099, 0.778]]
  - method: UNet++
    section: GOS
    figures: [[0.623, 0.350, 0.086, 0.672], [0.599, 0.392, 0.149, 0.653], [0.695, 0.501, 0.094, 0.762]]
  - method: SwinTrans
    section: GOS
    figures: [[0.773, 0.647, 0.034, 0.830], [0.767, 0.700, 0.079, 0.829], [0.817, 0.740, 0.037, 0.884]]
  - method: ConvNext
    section: GOS
    figures: [[0.778, 0.655, 0.034, 0.844], [0.759, 0.685, 0.085, 0.821], [0.849, 0.783, 0.033, 0.917]]
  - method: SINet
    section: COD
    note: The CSU benchmark gives a weighted F of 0.631 on COD10K.
    figures: [[0.771, 0.551, 0.051, 0.806], [0.751, 0.606, 0.100, 0.771], [0.869, 0.740, 0.044, 0.891]]
  - method: TINet
    section: COD
    figures: [[0.793, 0.635, 0.043, 0.848], [0.781, 0.678, 0.089, 0.847], [0.874, 0.783, 0.038, 0.916]]
  - method: LSR
    section: COD
    figures: [[0.793, 0.663, 0.041, 0.868], [0.793, 0.696, 0.085, 0.826], [0.892, 0.812, 0.033, 0.928]]
  - method: PFNet
    section: COD
    note: Its E on COD10K matches the CSU benchmark's adaptive E.
    figures: [[0.800, 0.660, 0.040, 0.868], [0.782, 0.695, 0.085, 0.852], [0.882, 0.810, 0.033, 0.942]]
  - method: JCOD
    section: COD
    figures: [[0.809, 0.684, 0.035, 0.884], [0.800, 0.728, 0.073, 0.859], [0.891, 0.817, 0.030, 0.943]]
  - method: C2FNet
    section: COD
    figures: [[0.813, 0.686, 0.036, 0.890], [0.796, 0.719, 0.080, 0.854], [0.888, 0.828, 0.032, 0.935]]
  - method: R-MGL
    section: COD
    figures: [[0.814, 0.666, 0.035, 0.865], [0.775, 0.673, 0.088, 0.847], [0.893, 0.813, 0.030, 0.923]]
  - method: UGTR
    section: COD
    note: Its E on COD10K matches the CSU benchmark's adaptive E.
    figures: [[0.818, 0.677, 0.035, 0.850], [0.785, 0.686, 0.086, 0.859], [0.888, 0.796, 0.031, 0.918]]
  - method: SINetV2
    section: COD
    note: Its E on COD10K is nearest to the CSU benchmark's mean E.
    figures: [[0.814, 0.676, 0.037, 0.886], [0.819, 0.741, 0.072, 0.874], [0.890, 0.814, 0.032, 0.939]]
  - method: FAPNet
    section: COD
    figures: [[0.821, 0.693, 0.038, 0.885], [0.813, 0.713, 0.078, 0.864], [0.892, 0.828, 0.029, 0.938]]
  - method: BSANet
    section: COD
    figures: [[0.817, 0.697, 0.035, 0.887], [0.797, 0.718, 0.078, 0.849], [0.893, 0.832, 0.028, 0.942]]
  - method: PUENet
    section: COD
    figures: [[0.812, 0.678, 0.035, 0.886], [0.792, 0.761, 0.080, 0.857], [0.888, 0.844, 0.030, 0.943]]
  - method: diffCOD
    section: COD
    figures: [[0.812, 0.684, 0.036, 0.892], [0.795, 0.704, 0.082, 0.852], [0.893, 0.826, 0.030, 0.933]]
  - method: SurANet-R
    section: COD
    figures: [[0.824, 0.703, 0.033, 0.893], [0.835, 0.747, 0.063, 0.880], [0.895, 0.839, 0.027, 0.946]]
  - method: SurANet-C
    section: COD
    figures: [[0.839, 0.731, 0.030, 0.911], [0.838, 0.779, 0.060, 0.900], [0.897, 0.841, 0.027, 0.953]]
- name: table-3
  caption: The enhancement module (SAE) and the contrastive loss (SAC).
  ablation: true
  datasets: [COD10K, CAMO, CHAMELEON]
  metrics: [s_measure, weighted_f, mae, e_not_stated]
  rows:
  - method: ResNet-50, baseline
    note: Repeats Table 2's SINetV2 row, whose backbone is a Res2Net-50.
    figures: [[0.814, 0.676, 0.037, 0.886], [0.819, 0.741, 0.072, 0.874], [0.890, 0.814, 0.032, 0.939]]
  - method: ResNet-50, SAE
    figures: [[0.817, 0.691, 0.034, 0.889], [0.831, 0.742, 0.065, 0.878], [0.893, 0.837, 0.029, 0.945]]
  - method: ResNet-50, SAE and SAC
    figures: [[0.824, 0.703, 0.033, 0.893], [0.835, 0.747, 0.063, 0.880], [0.895, 0.839, 0.027, 0.946]]
  - method: ConvNeXt-T, baseline
    figures: [[0.819, 0.695, 0.034, 0.893], [0.819, 0.747, 0.069, 0.878], [0.893, 0.831, 0.028, 0.943]]
  - method: ConvNeXt-T, SAE
    figures: [[0.832, 0.717, 0.031, 0.902], [0.824, 0.757, 0.064, 0.882], [0.898, 0.840, 0.027, 0.955]]
  - method: ConvNeXt-T, SAE and SAC
    figures: [[0.839, 0.731, 0.030, 0.911], [0.838, 0.779, 0.060, 0.900], [0.897, 0.841, 0.027, 0.953]]
- name: table-4
  caption: Variants of the enhancement module, on ConvNeXt-T.
  ablation: true
  datasets: [COD10K, CAMO, CHAMELEON]
  metrics: [s_measure, weighted_f, mae, e_not_stated]
  rows:
  - method: baseline
    figures: [[0.819, 0.695, 0.034, 0.893], [0.819, 0.747, 0.069, 0.878], [0.893, 0.831, 0.028, 0.943]]
  - method: edge surround
    figures: [[0.819, 0.691, 0.035, 0.890], [0.810, 0.733, 0.074, 0.868], [0.888, 0.820, 0.032, 0.938]]
  - method: uniform surround
    figures: [[0.821, 0.695, 0.034, 0.892], [0.814, 0.737, 0.073, 0.871], [0.893, 0.829, 0.031, 0.941]]
  - method: Gaussian surround
    misprints: [[CHAMELEON, weighted_f]]
    note: The weighted F of 0.031 on CHAMELEON is a misprint, probably of 0.831.
    figures: [[0.823, 0.699, 0.034, 0.894], [0.816, 0.743, 0.072, 0.874], [0.895, 0.031, 0.030, 0.943]]
  - method: SAE on texture features
    figures: [[0.836, 0.723, 0.030, 0.909], [0.836, 0.770, 0.060, 0.894], [0.899, 0.842, 0.026, 0.951]]
  - method: SAE on fusion features
    figures: [[0.839, 0.731, 0.030, 0.911], [0.838, 0.779, 0.060, 0.900], [0.897, 0.841, 0.027, 0.953]]
- name: table-5
  caption: Sampling for the contrastive loss, on ConvNeXt-T.
  ablation: true
  datasets: [COD10K, CAMO, CHAMELEON]
  metrics: [s_measure, weighted_f, mae, e_not_stated]
  rows:
  - method: without SAC
    figures: [[0.832, 0.717, 0.031, 0.902], [0.824, 0.757, 0.064, 0.882], [0.898, 0.840, 0.027, 0.955]]
  - method: SAC, high layer
    figures: [[0.831, 0.718, 0.031, 0.902], [0.828, 0.761, 0.063, 0.887], [0.896, 0.835, 0.029, 0.949]]
  - method: SAC, subsampled
    figures: [[0.835, 0.724, 0.031, 0.906], [0.830, 0.762, 0.064, 0.886], [0.899, 0.841, 0.025, 0.956]]
  - method: SAC, SCCT
    figures: [[0.839, 0.731, 0.030, 0.911], [0.838, 0.779, 0.060, 0.900], [0.897, 0.841, 0.027, 0.953]]
