"""Support for compiled kernels: caching, SIMD lanes and packed tables. Knows no fuzzy logic."""
