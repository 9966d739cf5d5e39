"""Rules from linked tables, as docs/rules.md describes them.

`covering` builds a list of rules. For each it has `screening` choose conditions on a sample of the
rows, `problem` put those to the learner of prolog_mr.ilp, and `tuning` judge the learner's clauses
on all rows. `pruning` then shortens the list. Only `estimators` needs scikit-learn.

Two measures of `splits` decide throughout. A rule's _gain_ is the log-likelihood that it wins, and
its _price_ is what a rule of its size could win by chance.
"""
