"""What each clinical measure is called and how it is made. Importing this loads nothing heavy."""

from typing import NamedTuple


class Measure(NamedTuple):
    label: str
    unit: str
    decimals: int  # as many as are worth showing
    method: str


# By key, in the order that measure() gives them.
MEASURES = {
    "f0_hz": Measure("F0", "Hz", 1, "Median of the voiced frames, by cross-correlation from 60 to 600 Hz"),
    "f0_sd_semitones": Measure("F0 spread", "semitones", 2, "Standard deviation of the voiced frames"),
    "jitter_percent": Measure(
        "Jitter", "%", 2, "Local: mean change between neighbouring periods, over the mean period"
    ),
    "shimmer_percent": Measure(
        "Shimmer", "%", 2, "Local: mean change between neighbouring amplitudes, over the mean amplitude"
    ),
    "hnr_db": Measure("HNR", "dB", 1, "Harmonics-to-noise ratio by cross-correlation, as in Praat"),
    "cpps_db": Measure(
        "CPPS", "dB", 1, "Smoothed cepstral peak prominence, 60 to 330 Hz, over a robust straight line"
    ),
    "gne": Measure("GNE", "", 2, "Michaelis's glottal-to-noise excitation ratio, in 1 kHz bands up to 5 kHz"),
    "nne_db": Measure("NNE", "dB", 1, "Kasuya's normalised noise energy, 1 to 5 kHz"),
    "harmonicity_low_db": Measure(
        "Low-band harmonicity", "dB", 1, "Harmonics over noise at the pitch period, 500 to 1,500 Hz"
    ),
    "harmonicity_high_db": Measure(
        "High-band harmonicity", "dB", 1, "Harmonics over noise at the pitch period, 2,500 to 4,000 Hz"
    ),
    "snr_db": Measure("SNR", "dB", 0, "The vowel's level over that of the room before and after it"),
}
