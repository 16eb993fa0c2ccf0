format: 1
label: DeepSketchCamo
citation: "Let Human Sketches Help: Empowering Challenging Image Segmentation Task with Freehand Sketches"
tables:
- name: table-2
  caption: Methods and prompt types. Sketches and scribbles are human; boxes and points derive from the sketches.
  datasets: [CHAMELEON, CAMO, COD10K]
  metrics: [s_measure, e_not_stated, weighted_f, mae]
  rows:
  - method: UJSC
    figures: [[0.891, 0.955, 0.833, 0.030], [0.800, 0.859, 0.728, 0.073], [0.809, 0.884, 0.684, 0.035]]
  - method: UGTR
    note: "Its E column mixes variants: COD10K matches the CSU benchmark's mean E, CHAMELEON a published max E."
    figures: [[0.888, 0.940, 0.794, 0.031], [0.784, 0.822, 0.684, 0.086], [0.817, 0.852, 0.666, 0.036]]
  - method: ZoomNet
    note: "Its E on COD10K matches the CSU benchmark's max E."
    figures: [[0.902, 0.958, 0.845, 0.023], [0.820, 0.892, 0.752, 0.066], [0.838, 0.911, 0.729, 0.029]]
  - method: FEDER
    figures: [[0.887, 0.954, 0.834, 0.030], [0.802, 0.873, 0.738, 0.071], [0.823, 0.905, 0.716, 0.032]]
  - method: FSPNet
    figures: [[0.908, 0.965, 0.851, 0.023], [0.856, 0.928, 0.799, 0.050], [0.851, 0.930, 0.735, 0.026]]
  - method: FPNet
    figures: [[0.914, 0.961, 0.856, 0.022], [0.852, 0.905, 0.806, 0.056], [0.850, 0.913, 0.748, 0.029]]
  - method: EVP
    figures: [[0.871, 0.917, 0.795, 0.036], [0.846, 0.895, 0.777, 0.059], [0.843, 0.907, 0.742, 0.029]]
  - method: SAM-Adapter
    note: "Its S on COD10K is above DeepSketchCamo's, although the caption claims the best results."
    figures: [[0.896, 0.919, 0.824, 0.033], [0.847, 0.873, 0.765, 0.070], [0.883, 0.918, 0.801, 0.025]]
  - method: SAM
    figures: [[0.796, 0.802, 0.676, 0.062], [0.750, 0.756, 0.639, 0.105], [0.789, 0.817, 0.596, 0.049]]
  - method: SAM
    prompt: box
    figures: [[0.757, 0.820, 0.681, 0.115], [0.701, 0.784, 0.654, 0.172], [0.800, 0.866, 0.721, 0.075]]
  - method: SAM
    prompt: point
    figures: [[0.708, 0.717, 0.563, 0.082], [0.643, 0.658, 0.510, 0.139], [0.682, 0.715, 0.525, 0.099]]
  - method: SAM
    prompt: scribble
    figures: [[0.777, 0.845, 0.721, 0.060], [0.750, 0.826, 0.721, 0.082], [0.808, 0.874, 0.741, 0.037]]
  - method: SAM
    prompt: sketch
    figures: [[0.882, 0.942, 0.841, 0.026], [0.822, 0.909, 0.786, 0.061], [0.850, 0.935, 0.775, 0.026]]
  - method: UniRef++
    prompt: scribble
    figures: [[0.880, 0.933, 0.844, 0.027], [0.817, 0.894, 0.775, 0.066], [0.851, 0.925, 0.784, 0.026]]
  - method: UniRef++
    prompt: sketch
    figures: [[0.906, 0.966, 0.881, 0.023], [0.856, 0.942, 0.833, 0.049], [0.867, 0.950, 0.807, 0.023]]
  - method: RefCOD
    prompt: scribble
    figures: [[0.786, 0.878, 0.661, 0.056], [0.624, 0.704, 0.434, 0.135], [0.730, 0.822, 0.549, 0.053]]
  - method: RefCOD
    prompt: sketch
    figures: [[0.779, 0.893, 0.650, 0.058], [0.625, 0.720, 0.437, 0.133], [0.721, 0.822, 0.526, 0.054]]
  - method: DeepSketchCamo
    prompt: point
    figures: [[0.869, 0.924, 0.825, 0.033], [0.804, 0.866, 0.752, 0.073], [0.830, 0.895, 0.749, 0.035]]
  - method: DeepSketchCamo
    prompt: box
    figures: [[0.900, 0.956, 0.875, 0.024], [0.841, 0.920, 0.812, 0.055], [0.859, 0.939, 0.797, 0.023]]
  - method: DeepSketchCamo
    prompt: scribble
    figures: [[0.885, 0.944, 0.851, 0.027], [0.832, 0.902, 0.816, 0.060], [0.854, 0.929, 0.796, 0.026]]
  - method: DeepSketchCamo
    prompt: sketch
    figures: [[0.907, 0.974, 0.886, 0.022], [0.861, 0.945, 0.843, 0.048], [0.876, 0.957, 0.827, 0.021]]
- name: appendix-table-1
  caption: Adapters in the image encoder. Table 4 is its COD10K part.
  ablation: true
  datasets: [CHAMELEON, CAMO, COD10K]
  metrics: [s_measure, e_not_stated, weighted_f, mae]
  rows:
  - method: without adapters
    prompt: sketch
    figures: [[0.906, 0.966, 0.881, 0.023], [0.856, 0.942, 0.833, 0.049], [0.867, 0.950, 0.807, 0.023]]
  - method: with adapters
    prompt: sketch
    figures: [[0.903, 0.967, 0.879, 0.024], [0.861, 0.943, 0.840, 0.047], [0.872, 0.954, 0.817, 0.021]]
- name: appendix-table-2
  caption: Losses and sketch augmentation. Table 5 is its COD10K part.
  ablation: true
  datasets: [CHAMELEON, CAMO, COD10K]
  metrics: [s_measure, e_not_stated, weighted_f, mae]
  rows:
  - method: without adaptive focal loss
    prompt: sketch
    figures: [[0.903, 0.964, 0.878, 0.023], [0.859, 0.941, 0.839, 0.049], [0.874, 0.955, 0.824, 0.020]]
  - method: without boundary refinement
    prompt: sketch
    figures: [[0.904, 0.967, 0.883, 0.022], [0.850, 0.928, 0.826, 0.049], [0.868, 0.948, 0.813, 0.022]]
  - method: without sketch augmentation
    prompt: sketch
    figures: [[0.904, 0.962, 0.883, 0.023], [0.862, 0.943, 0.839, 0.045], [0.875, 0.952, 0.825, 0.021]]
  - method: full model
    prompt: sketch
    note: Differs by up to 0.002 from the same model in Table 2.
    figures: [[0.908, 0.972, 0.887, 0.022], [0.861, 0.945, 0.842, 0.048], [0.875, 0.956, 0.825, 0.021]]
- name: appendix-table-3
  caption: Patches in sketch augmentation. Table 6 is its COD10K part.
  ablation: true
  datasets: [CHAMELEON, CAMO, COD10K]
  metrics: [s_measure, e_not_stated, weighted_f, mae]
  rows:
  - method: 36 patches
    prompt: sketch
    figures: [[0.906, 0.962, 0.887, 0.023], [0.845, 0.933, 0.822, 0.052], [0.859, 0.945, 0.796, 0.024]]
  - method: 64 patches
    prompt: sketch
    figures: [[0.908, 0.972, 0.887, 0.022], [0.861, 0.945, 0.842, 0.048], [0.875, 0.956, 0.825, 0.021]]
  - method: 81 patches
    prompt: sketch
    figures: [[0.901, 0.962, 0.887, 0.024], [0.845, 0.928, 0.818, 0.052], [0.860, 0.944, 0.799, 0.024]]
- name: appendix-table-4
  caption: Deformed sketches in training and in testing (weak is K = 8, strong K = 20). Table 7 is its COD10K part.
  ablation: true
  datasets: [CHAMELEON, CAMO, COD10K]
  metrics: [s_measure, e_not_stated, weighted_f, mae]
  rows:
  - method: augmented training, plain test
    prompt: sketch
    figures: [[0.907, 0.974, 0.886, 0.022], [0.861, 0.945, 0.843, 0.048], [0.876, 0.957, 0.827, 0.021]]
  - method: augmented training, weak test
    prompt: sketch
    figures: [[0.905, 0.968, 0.883, 0.023], [0.847, 0.925, 0.822, 0.059], [0.872, 0.952, 0.818, 0.021]]
  - method: augmented training, strong test
    prompt: sketch
    figures: [[0.905, 0.969, 0.880, 0.023], [0.844, 0.923, 0.817, 0.061], [0.871, 0.950, 0.815, 0.022]]
  - method: plain training, plain test
    prompt: sketch
    figures: [[0.904, 0.962, 0.883, 0.023], [0.862, 0.943, 0.839, 0.045], [0.875, 0.952, 0.825, 0.021]]
  - method: plain training, weak test
    prompt: sketch
    figures: [[0.902, 0.963, 0.875, 0.023], [0.848, 0.921, 0.822, 0.057], [0.870, 0.947, 0.815, 0.022]]
  - method: plain training, strong test
    prompt: sketch
    figures: [[0.898, 0.956, 0.868, 0.025], [0.844, 0.918, 0.819, 0.060], [0.869, 0.947, 0.812, 0.023]]
- name: appendix-table-5
  caption: Training on NC4K with true masks or with pseudo-labels from sketches. Table 3 is its COD10K part.
  ablation: true
  datasets: [CHAMELEON, CAMO, COD10K]
  metrics: [s_measure, e_not_stated, weighted_f, mae]
  rows:
  - method: ZoomNet, true masks
    figures: [[0.845, 0.919, 0.758, 0.034], [0.769, 0.836, 0.668, 0.083], [0.818, 0.884, 0.688, 0.034]]
  - method: ZoomNet, pseudo-labels
    figures: [[0.834, 0.925, 0.750, 0.038], [0.754, 0.834, 0.653, 0.089], [0.805, 0.878, 0.673, 0.036]]
  - method: UGTR, true masks
    figures: [[0.872, 0.944, 0.761, 0.039], [0.761, 0.834, 0.630, 0.096], [0.792, 0.864, 0.601, 0.046]]
  - method: UGTR, pseudo-labels
    figures: [[0.877, 0.946, 0.760, 0.037], [0.766, 0.825, 0.634, 0.097], [0.799, 0.871, 0.609, 0.044]]
