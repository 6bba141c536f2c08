"""Where the sound comes from: devices, and recordings replayed in their place."""
