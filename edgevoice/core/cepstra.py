"""Filter-bank analysis of frames: cepstra or log band energies, and moments."""

import numpy as np

from edgevoice.arrays import Contours, Floats, Samples
from edgevoice.core.fft import fft_plan
from edgevoice.core.library import NULL, Plan, call, pointer


class FilterBank:
    """Computes projection @ ln(max(filters @ |FFT(window * frame)|^2, power_floor)) for each frame.

    `filters` is [filter, bin], and its width sets the size of the FFT. With no projection it gives log
    band energies, or if `is_linear` the energies themselves. With `lpc_order`, the moments are those of each
    windowed frame's LPC residual.
    """

    def __init__(
        self,
        window: Floats,
        hop_samples: int,
        filters: Floats,
        projection: Floats | None,
        power_floor: float,
        lpc_order: int = 0,
        *,
        is_linear: bool = False,
    ) -> None:
        self.frame_samples, self.hop_samples = len(window), hop_samples
        self.row_count = len(filters if projection is None else projection)
        if projection is not None:
            projection = np.array(projection, np.float32, order="C").reshape(self.row_count, len(filters))
        in_use = filters != 0
        first_bins = in_use.argmax(axis=1)
        end_bins = np.where(in_use.any(axis=1), filters.shape[1] - in_use[:, ::-1].argmax(axis=1), 0)
        weights = [row[first:end] for row, first, end in zip(filters, first_bins, end_bins, strict=True)]
        self._plan = Plan(
            "ev_cepstra_plan",
            frame_samples=len(window),
            hop_samples=hop_samples,
            window=window.astype(np.float32),
            fft=fft_plan(2 * (filters.shape[1] - 1)),
            filter_count=len(filters),
            filter_bins=np.column_stack([first_bins, end_bins - first_bins]).astype(np.int32),
            filter_weights=np.concatenate(weights).astype(np.float32),
            power_floor=power_floor,
            is_linear=is_linear,
            coefficient_count=self.row_count,
            projection=projection,
            lpc_order=lpc_order,
        )

    def frame_count(self, sample_count: int) -> int:
        return max(0, (sample_count - self.frame_samples) // self.hop_samples + 1)

    def analyse(self, samples: Samples, out: Contours, moments: Contours | None = None) -> None:
        """Fills out[row_count, frames] and, if given, moments[3, frames]: variance, skewness, kurtosis."""
        frame_count = out.shape[1]
        if len(out) != self.row_count or (moments is not None and moments.shape != (3, frame_count)):
            raise ValueError("The output arrays do not fit the filter bank.")
        moments_pointer = NULL if moments is None else pointer(moments)
        call(
            "ev_cepstra",
            self._plan.struct,
            pointer(samples),
            len(samples),
            frame_count,
            pointer(out),
            moments_pointer,
        )
