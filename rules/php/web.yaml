# Plain PHP on the web: superglobals, output, headers and cookies. `echo` stands for `print` and `<?=` too,
# `header.location` for a header that starts with `Location:`, and `<input>` for reading `php://input`.
language: php

meanings:
  strip_tags: [strip_tags(0)]

sources:
  - api:
      - "{$_GET,$_POST,$_REQUEST,$_COOKIE,$_FILES}"
      - $_SERVER.{QUERY_STRING,PATH_INFO,ORIG_PATH_INFO,PHP_AUTH_USER,PHP_AUTH_PW,HTTP_*}
      - "{filter_input,filter_input_array,getallheaders,apache_request_headers,<input>}"
  - except: [redirect, ssrf]
    api:
      - $_SERVER.{REQUEST_URI,PHP_SELF,REDIRECT_URL}
  - kind: argv
    api: [$argv, $_SERVER.argv, getopt, readline]
  - kind: env
    api: [$_ENV, getenv]

sanitisers:
  # The server names and measures an upload itself.
  - api:
      - ~.tmp_name
      - $_FILES.**.{size,error}
  # A victim's browser names the real host.
  - families: [xss, redirect, ssrf, path]
    api:
      - $_SERVER.HTTP_{HOST,ORIGIN,X_FORWARDED_HOST,X_FORWARDED_PROTO,X_FORWARDED_PORT}
  - families: [xss]
    api:
      - "{htmlspecialchars,htmlentities,json_encode,highlight_string}"
      - filter_var.FILTER_{SANITIZE_STRING,SANITIZE_SPECIAL_CHARS,SANITIZE_FULL_SPECIAL_CHARS,SANITIZE_EMAIL,VALIDATE_EMAIL}
      - ~.{purify,escapeHtml,escapeHtmlAttr,escapeJs,escapeUrl,xss_clean}
  - families: [xss]
    api: [filter_input, filter_input_array]
    when: {2|1: "FILTER_(SANITIZE_(STRING|.*SPECIAL_CHARS|EMAIL)|VALIDATE_EMAIL)"}

rules:
  - id: php.xss.echo
    family: xss
    sinks:
      - api: ["{echo,exit}(0)", "{printf,vprintf,var_dump}(0..)"]
        trusts_callers: true
        without:
          - api: [header]
            when: {0: "content-type: *(text/(plain|csv|css|javascript)|application/[^x]|image/[^s]).*"}
        nearby: before
      - api: ["{print_r,var_export}(0)"]
        trusts_callers: true
        unless: {1: "true|1"}
    bad:
      - <p>Hello, <?= $_GET['name'] ?></p>
    good:
      - <p>Hello, <?= htmlspecialchars($_GET['name']) ?></p>

  - id: php.redirect.header
    family: redirect
    sinks:
      - header.location(0)
      - http_redirect(0)
    bad:
      - "<?php header('Location: ' . $_GET['next']);"
    good:
      - "<?php header('Location: /orders/' . $_GET['id']);"

  - id: php.cookie.setcookie
    family: cookie
    sinks:
      - api: ["{setcookie,setrawcookie}"]
        when: {0: ".*(sess|auth|token|remember|login|jwt).*", 5|$secure: "false|0|absent"}
        unless: {1: "|null|false|absent", 2.secure: "true", 2: "session_get_cookie_params"}
    bad:
      - <?php setcookie('auth_token', bin2hex(random_bytes(16)), 0, '/');
    good:
      - <?php setcookie('auth_token', bin2hex(random_bytes(16)), 0, '/', '', true, true);
