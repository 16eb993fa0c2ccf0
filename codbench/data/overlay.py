"""A prediction drawn over its image."""

import cv2
import numpy as np

TINT = (255, 40, 140)


def overlay(image: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """An RGB image (H, W, 3), tinted by a uint8 map (H, W), with the map's outline in white."""
    strength = prediction * np.float32(0.45 / 255)
    tint = cv2.merge([np.full_like(prediction, channel) for channel in TINT])
    drawn = cv2.blendLinear(tint, image, strength, 1 - strength)
    outlines, _ = cv2.findContours(
        (prediction > 127).astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    width = max(1, max(prediction.shape) // 500)
    return cv2.drawContours(drawn, outlines, -1, (255, 255, 255), width, cv2.LINE_AA)
