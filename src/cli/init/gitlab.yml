# Fails on findings that a change brings in, and keeps the reports with the job.
ousast:
  image: rust:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0" # The merge base must be in the clone.
    OUSAST_HOME: $CI_PROJECT_DIR/.ousast/program
    OUSAST_CACHE: $CI_PROJECT_DIR/.ousast/cache
    INSTALL:
      value: @INSTALL@
      expand: false
  cache:
    - key: ousast-program-@PROGRAM@-$OUSAST_REV
      paths: [.ousast/program]
      when: always
    - key: ousast-cache-$CI_COMMIT_REF_SLUG
      fallback_keys: [ousast-cache-$CI_DEFAULT_BRANCH]
      paths: [.ousast/cache]
      when: always
  script:
    - test -x "$OUSAST_HOME/bin/ousast" || bash -ec "$INSTALL"
    - export PATH="$OUSAST_HOME/bin:$PATH"
    - BASE="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-$CI_COMMIT_BEFORE_SHA}"
    # A first or a forced push has nothing to compare with.
    - git merge-base "$BASE" HEAD >/dev/null 2>&1 || BASE=HEAD
    - ousast scan --since "$BASE" --output ousast.sarif || true
    - ousast scan --since "$BASE" --output ousast.html || true
    - ousast scan --since "$BASE"
  after_script:
    - '"$OUSAST_HOME/bin/ousast" cache gc --max-size 500M'
  artifacts:
    when: always
    expose_as: ousast
    paths: [ousast.html, ousast.sarif]
