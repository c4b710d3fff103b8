# `ousast build` runs this graph. `ousast scan` reads its `analysis` key.
version: 1
include: ["builtin:loop"]
cases:
  - id: @ID@
    repo: .
  # To follow a dependency from pin to pin:
  # - {id: parser, repo: "https://example.org/acme/parser.git", pin: v2.1.0, since: v2.0.0}
analysis:
  exclude: []
  # fail_on: high
  # dismiss:
  #   - {id: 3f9a1c07be52d4a8, reason: The table name comes from an enum., until: 2030-01-01}
