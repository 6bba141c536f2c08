"""Measures of a voice: the clinical ones, and the noise contours that models use."""
