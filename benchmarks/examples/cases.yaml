# Small applications with weaknesses put there on purpose, each with a fixed twin. Never deploy them.
# Three of them use `marshal.loads`, whose rule is on trial: two teach the loop to enable it, and the
# holdout case judges that.
population: examples
split: train
cases:
  - id: flask-shop
    repo: flask-shop/vulnerable
    fixed: flask-shop/fixed
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: shop/orders.py, line: 12, function: of_customer, cwe: 89}
      - {path: shop/views.py, line: 28, function: invoice, cwe: 22}
      - {path: shop/views.py, line: 33, function: restore_basket, cwe: 502}
  - id: django-wiki
    repo: django-wiki/vulnerable
    fixed: django-wiki/fixed
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: wiki/export.py, line: 8, function: to_pdf, cwe: 78}
      - {path: wiki/views.py, line: 12, function: search, cwe: 79}
      - {path: wiki/views.py, line: 22, function: leave, cwe: 601}
      - {path: wiki/views.py, line: 26, function: restore_draft, cwe: 502}
  - id: express-notes
    repo: express-notes/vulnerable
    fixed: express-notes/fixed
    language: javascript
    kind: application
    labels: model-labelled
    sites:
      - {path: src/notebook.ts, line: 11, function: read, cwe: 22}
      - {path: src/notebook.ts, line: 15, function: history, cwe: 78}
      - {path: src/server.ts, line: 19, cwe: 79}
  - id: servlet-library
    repo: servlet-library/vulnerable
    fixed: servlet-library/fixed
    language: java
    kind: application
    labels: model-labelled
    sites:
      - {path: src/main/java/library/JdbcCatalogue.java, line: 22, function: countBy, cwe: 89}
  - id: fastapi-preview
    repo: fastapi-preview/vulnerable
    fixed: fastapi-preview/fixed
    split: holdout
    language: python
    kind: application
    labels: model-labelled
    sites:
      - {path: main.py, line: 14, function: preview, cwe: 918}
      - {path: main.py, line: 19, function: cell, cwe: 94}
      - {path: main.py, line: 24, function: sheet, cwe: 502}
