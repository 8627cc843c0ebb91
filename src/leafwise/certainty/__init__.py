"""How sure a graph is: probabilities, hidden causes, and what each edge may be taken to mean."""
