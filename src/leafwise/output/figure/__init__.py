"""The graph as a picture: one layout and one set of shapes, written as SVG or PDF."""
