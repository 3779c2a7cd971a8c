"""STaR beside Annif, on the same posts in the same run."""
