"""The one way of growing trees, for the forest, boosting and variable hunting.

`binning` prepares the rows, `growing` sets up the compiled search in `splitting`, and `walking`
and `incidence` read the grown trees. The compiled code uses integers and plain arithmetic alone,
so the trees are the same on every processor.
"""
