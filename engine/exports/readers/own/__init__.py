"""Files that no platform wrote: Headway's own tables, teachers' sheets, and mapped tables."""
