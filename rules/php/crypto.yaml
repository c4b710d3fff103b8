# Ciphers, hashes of passwords, and generators of secrets.
language: php

rules:
  - id: php.crypto.cipher
    family: crypto
    sinks:
      - api: [openssl_encrypt]
        when: {1|$cipher_algo: "(des|rc2|rc4|bf)(-.*)?|.*-ecb"}
      - api: [mcrypt_encrypt]
        when: {0|3: "MCRYPT_(DES|RC2|RC4|ARCFOUR|MODE_ECB)"}
    bad:
      - <?php openssl_encrypt($text, 'aes-128-ecb', $key);
    good:
      - <?php openssl_encrypt($text, 'aes-256-gcm', $key, 0, $nonce, $tag);

  # These hashes mostly make cache keys, so only a password's counts.
  - id: php.crypto.password-hash
    family: crypto
    cwe: 916
    message: A password is hashed with a fast, broken hash.
    advice: Use `password_hash` and `password_verify`.
    sinks:
      - api: [md5, sha1]
        when: {0: '(\$_(POST|GET|REQUEST)|Request)\..*pass(word|wd)?'}
    bad:
      - <?php $hash = md5($_POST['password']);
    good:
      - <?php $key = md5($_GET['page']);

  - id: php.random.secret
    family: random
    sinks:
      - api: [rand, mt_rand, uniqid, lcg_value, str_shuffle]
        with:
          - "{session_id,password_hash,openssl_encrypt}"
          - ~.set{Token,Password,Secret,ApiKey,Salt}
          - $_SESSION.{token,csrf,csrf_token,nonce,otp}=
          - ~.{reset_token,api_key,secret,password}=
          - api: [setcookie]
            when: {0: ".*(sess|auth|token|remember).*"}
        or_within: ".*(gen|create|make|new|random|reset).*(token|password|secret|nonce|otp|salt|api_?key).*"
    bad:
      - <?php function start() { $_SESSION['csrf_token'] = md5(mt_rand()); }
    good:
      - <?php function pause() { usleep(mt_rand(1, 100)); }
