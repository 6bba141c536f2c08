"""Records what the reference implementation makes of a synthetic sound, for speech/test_encoder.py.

It needs torch and transformers, which edgevoice does not: python tests/encoder_reference.py
"""

from pathlib import Path

import numpy as np

REFERENCE = Path(__file__).with_name("speech") / "encoder-reference.npz"
KEPT_FRAMES = slice(None, None, 9)


def gliding_buzz():
    """A gliding buzz in syllables, over faint noise: 2 s at 16 kHz."""
    time_s = np.arange(32000) / 16000
    phase = 2 * np.pi * (110 * time_s + 25 * time_s**2)
    buzz = sum(np.sin(k * phase) / k * (1.1 + np.sin(k * 0.7 + 5 * time_s)) for k in range(1, 36))
    noise = np.random.RandomState(0).standard_normal(len(time_s))
    return (0.1 * buzz * np.sin(2 * np.pi * 1.75 * time_s) ** 2 + 0.002 * noise).astype(np.float32)


def reference_outputs(recordings):
    """The log-mel input and the first layer's output for each, with the model's 30 s cut to its length."""
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    extractor = WhisperFeatureExtractor.from_pretrained("openai/whisper-tiny")
    encoder = WhisperModel.from_pretrained("openai/whisper-tiny").encoder.eval()
    encoder.layers, encoder.layer_norm = encoder.layers[:1], torch.nn.Identity()
    positions = encoder.embed_positions.weight
    for samples in recordings:
        mel = extractor(samples, sampling_rate=16000, padding=False, return_tensors="pt").input_features
        mel = mel[..., : mel.shape[-1] // 2 * 2]
        encoder.config.max_source_positions = mel.shape[-1] // 2
        encoder.embed_positions = torch.nn.Embedding.from_pretrained(positions[: mel.shape[-1] // 2])
        with torch.no_grad():
            yield mel[0].T.numpy(), encoder(mel).last_hidden_state[0].numpy()


if __name__ == "__main__":
    ((mel, output),) = reference_outputs([gliding_buzz()])
    np.savez_compressed(REFERENCE, mel=mel[KEPT_FRAMES], output=output[KEPT_FRAMES])
