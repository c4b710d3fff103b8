# Ciphers, hashes of passwords, and generators of secrets.
language: ruby

rules:
  - id: ruby.crypto.cipher
    family: crypto
    sinks:
      - api: [OpenSSL.Cipher, OpenSSL.Cipher.Cipher]
        when: {0: "(des|rc2|rc4|bf)(-.*)?|.*-ecb"}
      - OpenSSL.Cipher.{DES,RC2,RC4,BF}
    bad:
      - OpenSSL::Cipher.new("aes-128-ecb")
    good:
      - OpenSSL::Cipher.new("aes-256-gcm")

  # These hashes mostly make cache keys, so only a password's counts.
  - id: ruby.crypto.password-hash
    family: crypto
    cwe: 916
    message: A password is hashed with a fast, broken hash.
    advice: Use bcrypt or Argon2, as `has_secure_password` does.
    sinks:
      - api: ["~.Digest.{MD5,SHA1}.{hexdigest,digest,base64digest}"]
        when: {0: '.*\.@?pass(word|wd)'}
    bad:
      - Digest::MD5.hexdigest(user.password)
    good:
      - Digest::MD5.hexdigest(user.email)

  - id: ruby.random.secret
    family: random
    sinks:
      - api: ["~.{self,Kernel,Random}.rand", Random.bytes]
        with:
          - ~.{token,auth_token,reset_token,reset_password_token,remember_token,api_key,secret,password,otp}=
        or_within: ".*(gen|create|make|new|random|reset).*(token|password|secret|nonce|otp|salt|api_key).*"
    bad:
      - user.reset_token = rand(36**20).to_s(36)
    good:
      - sleep rand(5)
