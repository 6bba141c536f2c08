"""The `reading` method: the vowel's model, and a linear fit on a pretrained encoder's view of sentences."""
