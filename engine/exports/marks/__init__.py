"""From the marks in files to one book of marks, week by week."""
