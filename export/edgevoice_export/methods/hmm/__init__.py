"""The second paper: HMMs on features ranked by PCA."""
