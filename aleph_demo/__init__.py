"""A demonstration of prolog_mr on generated ILP problems. Run `python -m aleph_demo`."""
