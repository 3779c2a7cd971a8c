"""Experiments and benchmarks that produce the docs' figures. Run each as `python -m eval.NAME`."""
