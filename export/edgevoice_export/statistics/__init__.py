"""Accuracy figures and their intervals, which training and evaluation share."""
