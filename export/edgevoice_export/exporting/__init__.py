"""From a trained model, ours or another library's, to files for the device."""
