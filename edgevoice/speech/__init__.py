"""The speech task: sentences read aloud, their judge, their measures and the pretrained encoder."""
