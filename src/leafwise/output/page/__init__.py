"""The report and the drawing of the graph."""
