"""The service: everything that uses the network, the database or the clock."""
