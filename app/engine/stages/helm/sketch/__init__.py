"""Reads a chart's templates well enough to guess which value ends up where. Only the real helm renders.

`syntax` parses a template. `walk` follows it with the release's values, through every branch, and yields text with
holes where values are printed. `lines` gives each hole its place in the YAML. Whatever they get wrong costs a guess.
"""
