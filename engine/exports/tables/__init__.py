"""Any table as people save it: its cells, headers, numbers and dates."""
