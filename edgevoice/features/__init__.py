"""Per-frame features, exactly as the device computes them, for training models elsewhere."""

from typing import Any, TypeAlias

from edgevoice.arrays import Float32
from edgevoice.audio.samples import as_audio
from edgevoice.errors import AudioError, ModelError
from edgevoice.features.dynamic import FEATURE_NAMES, DynamicSettings
from edgevoice.features.mfcc import MfccSettings
from edgevoice.limits import method_limits
from edgevoice.take import Refusal
from edgevoice.take.recording import cut_take, whole_take

__all__ = ["FEATURE_NAMES", "DynamicSettings", "MfccSettings", "extract"]

FeatureSettings: TypeAlias = MfccSettings | DynamicSettings
_KINDS: dict[str, type[FeatureSettings]] = {"mfcc": MfccSettings, "dynamic": DynamicSettings}
_VERSION = 1


def extract(samples: Any, rate: int, settings: FeatureSettings, *, whole: bool = False) -> Float32:
    """[frame, feature] of the held vowel, cut as `screen` cuts it, or with `whole` of all of the samples."""
    audio = as_audio(samples, rate)
    method = "gmm-hos" if isinstance(settings, MfccSettings) else "hmm-continuous"
    limits = method_limits(method, settings.rate_hz)._replace(admits_any_vowel=True)
    take = whole_take(audio) if whole else cut_take(audio, limits)
    if isinstance(take, Refusal):
        raise AudioError(f"The take is unusable ({take.reason}). {take.message}")
    return settings.contours(take).T


def settings_from_json(stored: Any) -> FeatureSettings:
    if not isinstance(stored, dict) or str(stored.get("kind")) not in _KINDS:
        raise ModelError(f"The feature settings must be stated, with a 'kind' of {' or '.join(_KINDS)}.")
    if stored.get("version") != _VERSION:
        raise ModelError(
            f"The features are of version {stored.get('version')!r}; this edgevoice computes {_VERSION}."
        )
    return _KINDS[stored["kind"]].from_json(stored)
