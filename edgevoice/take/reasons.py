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
    "unsteady": "The sound kept stopping and starting. Hold one even 'aaah' in a single breath.",
    "noise": "Only noise was picked up. Come closer to the microphone and say 'aaah' aloud.",
    "hum": "Only a hum was picked up. Open your mouth for 'aaah', and check the microphone's cable.",
    "tone": "That was a tone or a whistle, not a voice. Wait until it stops, then say 'aaah'.",
    "cough": "That sounded like a cough. Clear your throat, wait a moment, then hold 'aaah'.",
    "bang": "That sounded like a knock or a bang. Keep clear of the microphone and hold 'aaah'.",
    "dropout": "Part of the sound was lost while recording. Try again, and check the connection.",
}
# These mean that somebody held a vowel. Any other may be talk or a noise in the room.
SPOILED_VOWEL = {"too_noisy", "clipping", "dropout", "narrow_band"}


def refuse(reason: str, detail: str = "") -> Refusal:
    return Refusal(reason, f"{ADVICE[reason]} {detail}".rstrip())
