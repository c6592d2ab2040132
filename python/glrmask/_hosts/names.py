"""The names by which an operator chooses the backend, in vLLM and in SGLang."""

PLAIN = "glrmask"
# The same, but each request's limit on tokens is its budget.
BUDGETED = "glrmask-budget"
NAMES = (PLAIN, BUDGETED)
