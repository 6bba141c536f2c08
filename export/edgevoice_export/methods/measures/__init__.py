"""The default method: a linear model over measures of the voice."""
