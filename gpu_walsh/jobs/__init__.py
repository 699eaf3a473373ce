"""One class for each kind of job, and `run`, which carries any of them out.

A job turns its Order into Plans (plan.py). `make` gets each plan its runs and findings (making.py), and the job
concludes from those. api.py says which class an order calls for.
"""
