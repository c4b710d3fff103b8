- id: ousast
  name: ousast
  description: Fails on weaknesses that the commit brings in. Builds ousast with cargo.
  entry: ousast scan --since HEAD
  language: rust
  pass_filenames: false
  types_or: &languages [python, javascript, jsx, ts, tsx, java, php, go, ruby, c]
  stages: [pre-commit, manual]

- id: ousast-system
  name: ousast
  description: The same, with the ousast that is on PATH.
  entry: ousast scan --since HEAD
  language: system
  pass_filenames: false
  types_or: *languages
  stages: [pre-commit, manual]
