# The loop with a model for all three passes.
version: 1
include: ["builtin:loop", judge.yaml]
cases: ../benchmarks/examples/cases.yaml
targets:
  va: {model: judge}
  vb: {model: judge}
  vc: {model: judge}
