"""Tones that guide a visit, and the times when the microphone may have heard them."""

import time
from collections import deque
from contextlib import suppress

import numpy as np

from edgevoice.arrays import Samples
from edgevoice.listen.events import Block, Notice, ResultGiven, Status, TakeJudged, ToneAsked, VisitStarted
from edgevoice.listen.outputs import Output, Wiring
from edgevoice.listen.sound import mixer, portaudio
from edgevoice.listen.sound.choice import Device, SoundError, choose_speaker, may_be_unheard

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
    notices = (VisitStarted, TakeJudged, ResultGiven, Status, ToneAsked)

    def __init__(self, wiring: Wiring) -> None:
        assert wiring.sound
        self._settings, self._is_discreet = wiring.config.speaker, wiring.config.visit.discreet
        self._sound, self._outputs = wiring.sound, wiring.outputs
        self._spans: deque[list[float]] = deque(maxlen=8)
        self._speaker: Device | None = None

    def handle(self, notice: Notice) -> None:
        match notice:
            case Status("listening", _, details):  # the devices have just been listed afresh
                self._sound.submit(lambda: self._choose_speaker(details["name"]), PLAY_LIMIT_S)
                return
            case ToneAsked():
                cue = "normal"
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

    def withholds(self, block: Block) -> bool:
        began_at = block.arrived_at - block.audio.duration_s
        return any(start < block.arrived_at and began_at < end + ECHO_S for start, end in tuple(self._spans))

    def _choose_speaker(self, microphone_name: str) -> None:
        before, name, self._speaker = self._speaker, self._settings.name, None
        try:
            self._speaker = speaker = choose_speaker(portaudio.devices("output"), name, microphone_name)
        except SoundError as error:
            self._outputs.fault(self.part, f"The tones cannot be played. {error}")
            return
        is_doubtful = name is None and may_be_unheard(speaker, microphone_name)
        if speaker.card is not None and not may_be_unheard(speaker, microphone_name):
            with suppress(SoundError):  # the microphone reports a missing amixer
                mixer.prepare_speaker(speaker.card)
        if not before or before.name != speaker.name:
            doubt = ", where nothing may be plugged in. Without a screen, use a USB speaker" * is_doubtful
            self._outputs.status("speaker", f"Tones go to {speaker.name}{doubt}.", name=speaker.name)
            self._outputs.fault(self.part, None)

    def _play(self, cue: str) -> None:
        if (device := self._speaker) not in portaudio.devices("output") or device is None:
            return  # it has gone, and its index may now be another's
        sounddevice = portaudio.library()
        try:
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
        except sounddevice.PortAudioError as error:
            self._outputs.fault(self.part, f"The tones cannot be played. {str(error.args[0]).rstrip('.')}.")
        else:
            self._outputs.fault(self.part, None)
