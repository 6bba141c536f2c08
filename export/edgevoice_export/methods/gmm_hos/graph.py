"""The two stages and their front end as ONNX operators, so that the graph needs nothing but a waveform."""

import numpy as np

from edgevoice.features.mfcc import DELTA_REACH_FRAMES, POWER_FLOOR, MfccSettings, mfcc_tables
from edgevoice.scorers.gmm_hos import STATISTICS, GmmHosScorer, Statistic
from edgevoice_export.methods.graph import (
    INT64,
    Graph,
    Scoring,
    Tensor,
    class_ratio,
    frame_input,
    log_likelihoods,
)

# As in the kernels.
LPC_NOISE_FLOOR, SILENT_VARIANCE = 1e-5, 1e-18


def _windowed_frames(waveform: Tensor, settings: MfccSettings) -> Tensor:
    """[frame, sample]."""
    end = waveform.op("Size") - (settings.frame_samples - 1)
    starts = waveform.graph.op("Range", 0, end, settings.hop_samples)
    return (
        waveform.op("Gather", starts.expand(1) + np.arange(settings.frame_samples)) * mfcc_tables(settings)[0]
    )


def _deltas(features: Tensor) -> Tensor:
    reach = DELTA_REACH_FRAMES
    padded = features.op("Pad", [reach, 0, reach, 0], mode="edge")
    offsets = range(-reach, reach + 1)
    terms: list[Tensor] = [
        padded.slice(0, reach + offset, offset - reach or 2**62) * (offset / np.square(offsets).sum())
        for offset in offsets
        if offset
    ]
    return sum(terms[1:], terms[0])


def _mfcc(frames: Tensor, settings: MfccSettings) -> Tensor:
    """[frame, feature]."""
    _, filters, basis = mfcc_tables(settings)
    padded = frames.op("Pad", [0, 0, 0, 2 * (filters.shape[1] - 1) - settings.frame_samples])
    spectrum = padded.expand(2).op("DFT", axis=1, onesided=1)
    cepstra = ((spectrum * spectrum).sum(2) @ filters.T).op("Max", POWER_FLOOR).op("Log") @ basis.T
    orders = [cepstra - cepstra.mean(0) if settings.mean_subtraction else cepstra]
    for _ in range(settings.delta_orders):
        orders.append(_deltas(orders[-1]))
    return frames.graph.op("Concat", *orders, axis=1)


def _lpc_residual(frames: Tensor, order: int, length: int) -> Tensor:
    """Levinson's recursion, unrolled."""
    graph = frames.graph
    lags = [
        (frames.slice(1, 0, length - lag) * frames.slice(1, lag)).sum(1, keep=True)
        for lag in range(order + 1)
    ]
    correlation, error = graph.op("Concat", *lags, axis=1), lags[0] * (1 + LPC_NOISE_FLOOR)
    inverse_filter = lags[0] * 0.0 + 1.0
    for step in range(1, order + 1):
        unexplained = (inverse_filter * correlation.op("Gather", np.arange(step, 0, -1), axis=1)).sum(
            1, keep=True
        )
        reflection = unexplained.op("Neg") / error.op("Max", 1e-30)
        longer = inverse_filter.op("Pad", [0, 0, 0, 1])
        inverse_filter = longer + reflection * longer.op("Gather", np.arange(step, -1, -1), axis=1)
        error = error - error * reflection * reflection
    terms = [
        inverse_filter.slice(1, k, k + 1) * frames.slice(1, order - k, length - k) for k in range(order + 1)
    ]
    return sum(terms[1:], terms[0])


def _mean_statistic(frames: Tensor, statistic: Statistic, settings: MfccSettings) -> Tensor:
    if statistic.lpc_order:
        frames = _lpc_residual(frames, statistic.lpc_order, settings.frame_samples)
    centred = frames - frames.mean(1, keep=True)
    variance = (centred * centred).mean(1, keep=True)
    standard = variance.op("Greater", SILENT_VARIANCE).op("Where", centred / variance.op("Sqrt"), 0.0)
    mean = standard.op("Pow", statistic.moment_row + 2.0).mean(1).mean(0)
    return mean.op("Abs") if statistic.unsigned else mean


def scoring(graph: Graph, scorer: GmmHosScorer) -> Scoring:
    settings, stage = scorer.feature_settings, scorer.second_stage
    if isinstance(settings, MfccSettings):
        frames = _windowed_frames(graph.input("waveform", "samples"), settings)
        features = _mfcc(frames, settings)
    else:
        features = frame_input(graph, settings.feature_count)
    ratio = class_ratio(log_likelihoods(features, scorer.mixtures)).mean(0)
    if not (stage and isinstance(settings, MfccSettings)):
        return Scoring(ratio, ["gmm"])
    statistic = STATISTICS[stage.statistic]
    margin = (_mean_statistic(frames, statistic, settings) - stage.threshold) * (
        statistic.direction / stage.spread
    )
    within = (
        margin.op("Softsign") * ((stage.band_high - stage.band_low) / 2)
        + (stage.band_low + stage.band_high) / 2
    )
    in_band = ratio.op("Greater", stage.band_low).op("And", ratio.op("Less", stage.band_high))
    return Scoring(in_band.op("Where", within, ratio), ["gmm", stage.statistic], in_band.op("Cast", to=INT64))
