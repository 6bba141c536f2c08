"""Tones that guide a visit, and the times when the microphone may have heard them."""

import time
from collections import deque

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.listen.events import Block, Notice, ResultGiven, TakeJudged, VisitStarted
from edgevoice.listen.outputs import Output, Wiring
from edgevoice.listen.sound import portaudio
from edgevoice.listen.sound.portaudio import SoundError

NOTES_HZ = {
    "start": (660, 880),
    "again": (880,),
    "retry": (440, 440),
    "normal": (523, 659, 784),
    "pathological": (659, 523, 659),
    "lasting_change": (659, 523, 659),
    "borderline": (659, 659, 784),
    "unusable": (440, 392, 330),
    "done": (784, 784, 784),
}
NOTE_S = 0.11
PADDING_S = 0.04  # some devices drop their last samples
ECHO_S = 0.15
LONGEST_LATENCY_S = 2.0
PLAY_LIMIT_S = 15.0


def tune(cue: str, rate: int, volume: float) -> Samples:
    times_s = np.arange(round(NOTE_S * rate)) / rate
    envelope = volume * np.sin(np.pi * times_s / NOTE_S) ** 0.5
    notes = [envelope * np.sin(2 * np.pi * hertz * times_s) for hertz in NOTES_HZ[cue]]
    return np.concatenate([*notes, np.zeros(round(PADDING_S * rate))]).astype(np.float32)


class Tones(Output):
    part = "speaker"
    notices = (VisitStarted, TakeJudged, ResultGiven)

    def __init__(self, wiring: Wiring) -> None:
        assert wiring.sound
        self._settings, self._is_discreet = wiring.config.speaker, wiring.config.visit.discreet
        self._sound, self._outputs = wiring.sound, wiring.outputs
        self._spans: deque[list[float]] = deque(maxlen=8)

    def handle(self, notice: Notice) -> None:
        match notice:
            case VisitStarted(by="touch"):
                cue = "start"
            case TakeJudged(asks_again=True):
                cue = "retry" if notice.result.reason else "again"
            case ResultGiven(is_shown=True):
                is_hidden = self._is_discreet and notice.record.decision != "unusable"
                cue = "done" if is_hidden else "unusable" if self._is_discreet else notice.outcome
            case _:
                return
        self._sound.submit(lambda: self._play(cue), PLAY_LIMIT_S)

    def may_be_in(self, block: Block) -> bool:
        began_at = block.arrived_at - block.audio.duration_s
        return any(start < block.arrived_at and began_at < end + ECHO_S for start, end in tuple(self._spans))

    def _play(self, cue: str) -> None:
        sounddevice = portaudio.library()
        try:
            device = portaudio.choose(portaudio.devices("output"), self._settings.name, "speaker")
            channels = min(device.channels, 2)
            samples = np.repeat(tune(cue, device.rate_hz, self._settings.volume)[:, None], channels, 1)
            stream = sounddevice.OutputStream(
                device.rate_hz, 0, device.index, channels, "float32", latency=0.08
            )
            now = time.monotonic()
            span = [now, now + LONGEST_LATENCY_S]  # a hung speaker must not deafen us
            self._spans.append(span)
            try:
                with stream:
                    stream.write(samples)
            finally:
                span[1] = time.monotonic()
        except (SoundError, sounddevice.PortAudioError) as error:
            self._outputs.fault(self.part, f"The tones cannot be played. {str(error.args[0]).rstrip('.')}.")
        else:
            self._outputs.fault(self.part, None)
