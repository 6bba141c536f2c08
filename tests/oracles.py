"""The first paper's features in plain float64, from their definitions, sharing no code with ours."""

import numpy as np
from scipy import fft, linalg, signal, stats


def windowed_frames(samples, frame=1000, hop=500):
    starts = range(0, len(samples) - frame + 1, hop)
    return np.array([samples[start : start + frame] for start in starts], float) * np.hamming(frame)


def deltas(features):
    last = len(features) - 1
    return np.array(
        [
            sum(k * (features[min(t + k, last)] - features[max(t - k, 0)]) for k in (1, 2)) / 10
            for t in range(last + 1)
        ]
    )


def mfcc(
    samples, rate=25000, frame=1000, hop=500, filters=38, coefficients=18, delta_orders=1, subtract=True
):
    size = 2 ** int(np.ceil(np.log2(frame)))
    power = np.abs(np.fft.rfft(windowed_frames(samples, frame, hop), size)) ** 2
    corners_hz = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + rate / 1400), filters + 2) / 2595) - 1)
    bank = [
        np.interp(np.fft.rfftfreq(size, 1 / rate), corners_hz[i : i + 3], [0, 1, 0]) for i in range(filters)
    ]
    cepstra = fft.dct(np.log(np.maximum(power @ np.transpose(bank), 1e-10)), norm="ortho")[
        :, 1 : coefficients + 1
    ]
    orders = [cepstra - subtract * cepstra.mean(axis=0)]
    for _ in range(delta_orders):
        orders.append(deltas(orders[-1]))
    return np.hstack(orders)


def lpc_residuals(frames, order):
    residuals = []
    for frame in frames:
        correlation = np.correlate(frame, frame, "full")[len(frame) - 1 :][: order + 1]
        correlation[0] *= 1 + 1e-5
        predictor = linalg.solve_toeplitz(correlation[:-1], correlation[1:])
        residuals.append(signal.lfilter([1, *-predictor], 1, frame)[order:])
    return np.array(residuals)


def moments(frames):
    return np.array(
        [frames.var(axis=1), stats.skew(frames, axis=1), stats.kurtosis(frames, axis=1, fisher=False)]
    )
