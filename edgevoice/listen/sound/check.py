"""What a recording of quiet, "aaah" and quiet again says about a microphone and its room."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from edgevoice.arrays import Floats, Samples
from edgevoice.core.waveform import frame_levels_db
from edgevoice.take.endpointer import Endpointer

STEP_S = 0.05
SHORTEST_VOWEL_S = 0.5
MARGIN_STEPS = 4  # between the vowel and what counts as room
GATED_DB = -100.0  # under the noise of any real microphone and 16-bit converter
QUIET_VOICE_DB, CLIPPED_PEAK = -55.0, 0.98
LOUD_ROOM_DB = -45.0
GOOD_SNR_DB, LEAST_SNR_DB = 30.0, 20.0
ROOM_SHIFT_DB, VOICE_FADE_DB = 6.0, 12.0

MIXER = "with microphone.gain_percent, on the staff page, or in a laptop's sound settings"
TURN_OFF = "Turn off noise suppression and automatic gain, or use a microphone without them."
QUIETER = "Move the microphone to 10 cm from the mouth and away from fans, or find a quieter place."


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "problem"]
    message: str
    remedy: str | None = None


def check_sound(samples: Samples, rate: int) -> Iterator[Finding]:
    step = round(STEP_S * rate)
    levels_db = np.array(frame_levels_db(samples, step, 1, -140))
    if not len(levels_db) or levels_db.max() < GATED_DB:
        remedy = f"Unmute it and raise its gain {MIXER}. If it was quiet in the room, a noise gate may be on."
        yield Finding("level", "problem", "The microphone gives only digital silence.", remedy)
        return
    endpointer = Endpointer(rate)
    sounds = [
        s
        for s in endpointer.feed(samples) + endpointer.finish()
        if s.end - s.start >= SHORTEST_VOWEL_S * rate
    ]
    loudest = max(sounds, key=lambda sound: sound.level_db, default=None)
    first, last = (loudest.start // step, loudest.end // step) if loudest else (0, len(levels_db))
    before_db, after_db = levels_db[: max(0, first - MARGIN_STEPS)], levels_db[last + MARGIN_STEPS :]
    if not len(before_db) + len(after_db):
        remedy = "Run this again, and say 'aaah' for three seconds with quiet before and after."
        yield Finding("level", "warning", "No vowel stood out from the room.", remedy)
        yield _noise_floor(float(np.median(levels_db)), None)
        return
    voice_db = float(np.median(levels_db[first:last]))
    yield _level(voice_db, float(np.abs(samples[first * step : last * step]).max()))
    room_db = np.concatenate([before_db, after_db])
    if np.mean(room_db < GATED_DB) > 0.2:
        yield Finding("gating", "problem", "The room is cut to digital silence: a noise gate.", TURN_OFF)
        return
    yield _noise_floor(float(np.median(room_db)), voice_db)
    yield Finding("gating", "ok", "The room is heard between sounds.")
    yield _gain(before_db, levels_db[first:last], after_db)


def _level(voice_db: float, peak: float) -> Finding:
    if peak >= CLIPPED_PEAK:
        return Finding(
            "level", "problem", "The voice reaches full scale and clips.", f"Lower the gain {MIXER}."
        )
    message = f"The voice is at {voice_db:.0f} dBFS."
    if voice_db < QUIET_VOICE_DB:
        return Finding("level", "warning", message, f"Come closer, or raise the gain {MIXER}.")
    return Finding("level", "ok", message)


def _noise_floor(room_db: float, voice_db: float | None) -> Finding:
    if voice_db is None:
        message, is_good = f"The room is at {room_db:.0f} dBFS.", room_db < LOUD_ROOM_DB
    else:
        snr_db = voice_db - room_db
        message = f"The room is at {room_db:.0f} dBFS, {snr_db:.0f} dB under the voice."
        if snr_db < LEAST_SNR_DB:
            return Finding("noise floor", "problem", message, QUIETER)
        is_good = snr_db >= GOOD_SNR_DB
    return Finding("noise floor", "ok" if is_good else "warning", message, None if is_good else QUIETER)


def _gain(before_db: Floats, voice_db: Floats, after_db: Floats) -> Finding:
    """Gain turned down for the voice leaves the room quieter just after it. An echo does the opposite."""
    if min(len(before_db), len(after_db)) < MARGIN_STEPS:
        remedy = "Run this again, with a second of quiet before and after the vowel."
        return Finding("automatic gain", "warning", "There was too little quiet to tell.", remedy)
    shift_db = np.quantile(before_db[-20:], 0.2) - np.quantile(after_db[:10], 0.2)
    if shift_db > ROOM_SHIFT_DB:
        message = f"The room is {shift_db:.0f} dB quieter after the vowel than before it."
        return Finding("automatic gain", "problem", message, TURN_OFF)
    early_db, _, late_db, _ = map(np.median, np.array_split(voice_db, 4))
    if early_db - late_db > VOICE_FADE_DB:
        message = f"The vowel fades by {early_db - late_db:.0f} dB, as it does under noise suppression."
        return Finding("automatic gain", "warning", message, f"Was it held evenly? {TURN_OFF}")
    return Finding("automatic gain", "ok", "The gain holds steady.")
