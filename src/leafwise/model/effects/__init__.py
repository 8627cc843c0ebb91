"""The size of an effect, estimated from the rows."""
