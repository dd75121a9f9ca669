"""The costly work, as pure tasks whose results are kept.

A *task* is a function of the data and of earlier results, and nothing else. `plan.py` names the
tasks round by round, `store.py` keeps their results, and `run.py` runs them or a share of them.
"""
