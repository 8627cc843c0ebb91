"""Random graphs, random networks and known networks."""
