"""The recordings that edgevoice accepts. Anything past these limits is refused before it is in memory."""

from edgevoice.errors import AudioError

MIN_RATE_HZ = 8_000
MAX_RATE_HZ = 192_000
MAX_CHANNELS = 32
MAX_DURATION_S = 20 * 60
MAX_PIPED_BYTES = 256 << 20


def check_audio(frames: int, rate: int, channels: int = 1) -> None:
    if not MIN_RATE_HZ <= rate <= MAX_RATE_HZ:
        raise AudioError(
            f"The sample rate is {rate:,} Hz. It must be from {MIN_RATE_HZ:,} to {MAX_RATE_HZ:,} Hz."
        )
    if channels > MAX_CHANNELS:
        raise AudioError(f"The recording has {channels:,} channels, and the limit is {MAX_CHANNELS}.")
    if frames > MAX_DURATION_S * rate:
        raise AudioError(
            f"The recording is longer than the limit of {MAX_DURATION_S // 60} minutes. Cut it to the vowel."
        )
