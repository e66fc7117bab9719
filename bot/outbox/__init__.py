"""Delivering each message at most once: the queue, the gate, routing, claims and pacing."""
