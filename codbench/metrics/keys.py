"""The names of scores and curves. Importing this costs nothing."""

SCORE_KEYS = (
    "s_measure",
    "weighted_f",
    "mae",
    "e_mean",
    "e_max",
    "e_adaptive",
    "f_mean",
    "f_max",
    "f_adaptive",
)
OVERLAP_KEYS = ("iou", "dice")  # of the map above one half
RARE_KEYS = ("msiou", "hce", "context", "camouflage_context")  # computed on request
CURVE_KEYS = ("precision", "recall", "f", "e")  # 256 values each, threshold rising
LOWER_IS_BETTER = frozenset({"mae", "hce"})
