"""How fast Headway is, through each interface, on seeded made-up classes."""
