"""Trains and tests the networks by which the judge tells one held vowel from other sounds."""
