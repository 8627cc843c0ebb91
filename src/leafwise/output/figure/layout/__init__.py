"""A layered layout (Sugiyama's), in which no edge meets a node that is not one of its ends."""
