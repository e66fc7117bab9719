"""The study's statistics: ANCOVA, balance and power."""
