"""The first paper: MFCC-GMM with a second stage of higher-order statistics."""
