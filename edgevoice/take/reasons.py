"""Why a take is refused. The codes are stable; the advice may be reworded."""

from edgevoice.take import Refusal

ADVICE = {
    "non_finite": "The recording holds samples that are not numbers. Record or export it again.",
    "lossy_coding": "Compression such as MP3 or AAC can change the result. Record as 16-bit WAV or FLAC.",
    "silence": "Little or no sound was picked up. Check the microphone, come closer and say 'aaah'.",
    "too_short": "The sound was too short. Take a breath and hold 'aaah' for about three seconds.",
    "clipping": "The recording is distorted. Lower the microphone's gain, or move back a little.",
    "narrow_band": "The recording lacks the high frequencies that this model needs.",
    "too_noisy": "The room is too loud beside the voice. Come closer, or find a quieter place.",
    "speech": "That sounded like talking. Hold one steady 'aaah', without words.",
    "unsteady": "The sound was uneven. Hold one even 'aaah' in a single breath.",
    "noise": "No held 'aaah' could be made out. Come closer to the microphone and say it aloud.",
    "hum": "Only a hum was picked up. Open your mouth for 'aaah', and check the microphone's cable.",
    "tone": "That sounded like a tone, a buzz or music. When it is quiet, say 'aaah'.",
    "cough": "That sounded like a cough. Clear your throat, wait a moment, then hold 'aaah'.",
    "bang": "That sounded like a knock or a bang. Keep clear of the microphone and hold 'aaah'.",
    "dropout": "Part of the sound was lost while recording. Try again, and check the connection.",
    "other_vowel": "That sounded like 'eee' or 'ooo'. Open your mouth wide and hold 'aaah'.",
    "other_sound": "There seemed to be a second voice or music. Try again alone, when it is quiet.",
    "pitch_range": "The voice was too low or too high to measure. Hold 'aaah' at your usual speaking pitch.",
}
# These are said only of somebody's try at a vowel, unless the judge knows better.
_ATTEMPTS = {"too_short", "clipping", "narrow_band", "too_noisy", "dropout", "pitch_range"}


def refuse(reason: str, detail: str = "", *, is_attempt: bool | None = None) -> Refusal:
    message = f"{ADVICE[reason]} {detail}".rstrip()
    return Refusal(reason, message, reason in _ATTEMPTS if is_attempt is None else is_attempt)
