"""Records a step by calling it on stand-ins for its arrays, and writes its array expressions as kernels.

It is a small tracer with a listed set of operations (docs/reference/operators.md). Anything else raises Unfusable.
"""
