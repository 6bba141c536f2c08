"""What each clinical measure is called and how it is made. Importing this loads nothing heavy."""

from typing import Literal, NamedTuple


class Measure(NamedTuple):
    label: str
    unit: str
    decimals: int  # as many as are worth showing
    method: str
    bad_side: Literal["low", "high"] | None = None  # where a worse voice lies
    full_name: str = ""  # if the label is an abbreviation


# By key, in the order that measure() gives them.
MEASURES = {
    "f0_hz": Measure(
        "F0",
        "Hz",
        1,
        "Median of the voiced frames, by cross-correlation from 60 to 600 Hz",
        None,
        "fundamental frequency",
    ),
    "f0_sd_semitones": Measure(
        "F0 spread", "semitones", 2, "Standard deviation of the voiced frames", "high"
    ),
    "jitter_percent": Measure(
        "Jitter", "%", 2, "Local: mean change between neighbouring periods, over the mean period", "high"
    ),
    "shimmer_percent": Measure(
        "Shimmer",
        "%",
        2,
        "Local: mean change between neighbouring amplitudes, over the mean amplitude",
        "high",
    ),
    "hnr_db": Measure("HNR", "dB", 1, "By cross-correlation, as in Praat", "low", "harmonics-to-noise ratio"),
    "cpps_db": Measure(
        "CPPS",
        "dB",
        1,
        "From 60 to 330 Hz, over a robust straight line",
        "low",
        "smoothed cepstral peak prominence",
    ),
    "gne": Measure(
        "GNE", "", 2, "Michaelis's, in 1 kHz bands up to 5 kHz", "low", "glottal-to-noise excitation ratio"
    ),
    "nne_db": Measure("NNE", "dB", 1, "Kasuya's, from 1 to 5 kHz", "high", "normalised noise energy"),
    "harmonicity_low_db": Measure(
        "Low-band harmonicity", "dB", 1, "Harmonics over noise at the pitch period, 500 to 1,500 Hz", "low"
    ),
    "harmonicity_high_db": Measure(
        "High-band harmonicity", "dB", 1, "Harmonics over noise at the pitch period, 2,500 to 4,000 Hz", "low"
    ),
    "snr_db": Measure(
        "SNR",
        "dB",
        0,
        "The vowel's level over that of the room around it",
        None,
        "signal-to-noise ratio of the recording",
    ),
    "period_doubling_percent": Measure(
        "Period doubling",
        "%",
        0,
        "Share of the voiced frames in which strong and weak cycles alternate",
        "high",
    ),
    "tremor_semitones": Measure(
        "Tremor", "semitones", 2, "How far the pitch swings either way, 3 to 12 times a second", "high"
    ),
    "tremor_hz": Measure("Tremor rate", "Hz", 1, "The strongest of those swings"),
}

# What speech adds, after those.
SPEECH_MEASURES = {
    "speech_cpps_db": Measure(
        "CPPS of speech", "dB", 1, "Over whole sentences, without the pauses between them", "low"
    ),
    "avqi": Measure(
        "AVQI",
        "",
        2,
        "Version 03.01, of the voiced speech joined to the vowel's last 3 s",
        "high",
        "Acoustic Voice Quality Index",
    ),
    "avqi_band_khz": Measure(
        "AVQI taken to", "kHz", 0, "10 as published, or 8 where the recording has no more"
    ),
}
ALL_MEASURES = MEASURES | SPEECH_MEASURES

# Why a measure is None.
NULL_REASONS = {
    "too_short": "The vowel is too short to measure this.",
    "aperiodic": "The voice has too few regular cycles for this to mean anything.",
    "narrow_band": "This needs sound up to 5 kHz, which the recording lacks.",
    "lossy_coding": "The recording's compression changes this measure.",
    "no_room": "The recording holds no room sound around the vowel.",
    "no_tremor": "The pitch swings too little to have a rate.",
}
