# The whole loop on the example applications. It needs no key, server or network.
version: 1
cases: ../benchmarks/examples/cases.yaml
targets:
  # For each case: find the dangerous operations, and have independent passes judge them.
  facts: {uses: facts, each: cases}
  alerts: {uses: alerts, each: cases, needs: [facts]}
  va: {uses: verify, each: cases, needs: [facts, alerts], with: {pass: a}}
  vb: {uses: verify, each: cases, needs: [facts, alerts], with: {pass: b}}
  agree: {uses: agree, each: cases, needs: [va, vb]}
  vc: {uses: verify, each: cases, needs: [facts, agree], with: {pass: c}}
  final: {uses: agree, each: cases, needs: [va, vb, vc]}
  report: {uses: report, each: cases, needs: [final]}
  remember: {uses: remember, each: cases, needs: [facts, final]}

  # Once: score the rules, and propose and gate changes to them.
  measure: {uses: measure, needs: [final]}
  propose: {uses: propose, needs: [remember]}
  improve: {uses: improve, needs: [measure, propose], with: {min_recall: 0.9, max_false_positives: 0.1}}
