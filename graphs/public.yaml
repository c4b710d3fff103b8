# The loop on a few published weaknesses and their fixes. The first build fetches them.
# `ossf-cve-benchmark` sites are from the OpenSSF CVE Benchmark (MIT, GitHub, Inc.). `model-labelled` sites,
# and every `kind`, were given by a model from the fix's diff.
version: 1
include: ["builtin:loop"]
cases:
  - id: CVE-2017-16029
    repo: https://github.com/henrytseng/hostr
    pin: "5827ba48fd4a08c26604b97798c57d45fe1cd51e"
    fixed: "789a00047459fd80b6f0a9701a1378a47fb73ba8"
    population: development
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/routes/statics.js, line: 31, cwe: 22}
  - id: CVE-2018-3733
    repo: https://github.com/omphalos/crud-file-server
    pin: "833e7fcc2bc8406b9c76836a51ae173f50c56bf0"
    fixed: "4fc3b404f718abb789f4ce4272c39c7a138c7a82"
    population: development
    split: holdout
    language: javascript
    kind: application
    labels: ossf-cve-benchmark
    sites:
      - {path: crud-file-server.js, line: 66, cwe: 22}
  - id: CVE-2018-3746
    repo: https://github.com/fagbokforlaget/pdfinfojs
    pin: "379c0e14db8298b465269653b9ac308d83eb6d4e"
    fixed: "5cc59cd8aa13ca8d16bb41da8affdfef370ad4fd"
    population: development
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/pdfinfo.js, line: 26, cwe: 78}
  - id: CVE-2020-11079
    repo: https://github.com/skoranga/node-dns-sync
    pin: "93b8034e9475ae65102dac15fffe065616fede1b"
    fixed: "cb10a5ac7913eacc031ade7d91596277f31645dc"
    population: development
    split: holdout
    language: javascript
    kind: library
    labels: ossf-cve-benchmark
    sites:
      - {path: lib/dns-sync.js, line: 34, cwe: 78}
  - id: archivy-archivy-2d8cb29
    repo: https://github.com/archivy/archivy
    pin: "fa389e7d59f91980693965830839d6de1f1db45f"
    fixed: "2d8cb29853190d42572b36deb61127e68d6be574"
    population: development
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: archivy/routes.py, line: 267, function: login, cwe: 601}
  - id: archivy-archivy-dedc5a0
    repo: https://github.com/archivy/archivy
    pin: "5db3031d566b11519e642bf886b0e7524e710f43"
    fixed: "dedc5a0b214acf2a25e0300304dabb46def4eef1"
    population: development
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: archivy/data.py, line: 142, function: create, cwe: 22}
  - id: benbusby-whoogle-search-223f00c
    repo: https://github.com/benbusby/whoogle-search
    pin: "466cb63d0e5235364249cd6b83431ef8b5c82444"
    fixed: "223f00c3c0533423114f99b30c561278bc0b42ba"
    population: development
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: app/models/config.py, line: 261, function: _decode_preferences, cwe: 502}
      - {path: app/models/config.py, line: 265, end_line: 268, function: _decode_preferences, cwe: 502}
  - id: benbusby-whoogle-search-3a2e0b2
    repo: https://github.com/benbusby/whoogle-search
    pin: "8830615abcf17e0cd3991fbf963debfb161784cd"
    fixed: "3a2e0b262e4a076a20416b45e6b6f23fd265aeda"
    population: development
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: app/routes.py, line: 479, function: element, cwe: 918}
      - {path: app/routes.py, line: 509, function: window, cwe: 918}
