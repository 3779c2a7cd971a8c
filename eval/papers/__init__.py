"""The experiments of Musto et al. (2010) and Gemmell et al. (2009), on the benchmark sets."""
