# The loop with a model for the tie-break alone: it is asked only where the solver's passes disagree.
version: 1
include: ["builtin:loop", judge.yaml]
cases: ../benchmarks/examples/cases.yaml
targets:
  vc: {model: judge}
