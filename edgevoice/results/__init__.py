"""What a kiosk keeps: the store of results, its recordings, and ways to read them."""
