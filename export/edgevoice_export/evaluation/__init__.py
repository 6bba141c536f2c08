"""Measuring how well a method or a model screens."""
