"""The running service: what builds it, its timer, its sender and its worker processes."""
