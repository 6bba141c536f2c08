"""Where a model that rates severity draws its lines, given what it made of voices that it had not heard."""

import numpy as np

from edgevoice.arrays import Floats
from edgevoice.model_data import ModelData
from edgevoice.scorers.measures import rating_scales

PASSED_SHARE = 0.86  # of the clear voices, their degraded copies included
CLEARLY_HOARSE_FROM = 35.0  # as clinicians rate severity
_UNCERTAIN_POINTS = 3.0  # of severity, either side of the threshold
_BORDERLINE_POINTS = 4.0  # under it
_MOST_HOARSE_SCORES = 50


def with_threshold(data: ModelData, threshold: float) -> ModelData:
    """The bands move with it. They keep their width in severity, or in score if the model rates none."""
    scale = rating_scales(data).get("severity")
    if scale is None:
        low, high = (edge - data.threshold + threshold for edge in data.uncertain_band)
        return data._replace(threshold=threshold, uncertain_band=(low, high))
    severity = scale.rating(threshold)
    low, high = (scale.value(severity + side * _UNCERTAIN_POINTS) for side in (-1, 1))
    settings = {**data.settings, "borderline_band": [scale.value(severity - _BORDERLINE_POINTS), threshold]}
    return data._replace(settings=settings, threshold=threshold, uncertain_band=(low, high))


def hoarse_scores(scores: Floats) -> list[float]:
    """What a model stores under "hoarse_scores", so that `calibrate` can tell what it would miss."""
    count = min(len(scores), _MOST_HOARSE_SCORES)
    evenly = np.sort(scores)[(2 * np.arange(count) + 1) * len(scores) // max(2 * count, 1)]
    return [round(float(score), 3) for score in evenly]
