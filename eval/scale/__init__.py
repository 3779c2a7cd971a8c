"""Benchmarks on synthetic folksonomies of up to millions of posts."""
