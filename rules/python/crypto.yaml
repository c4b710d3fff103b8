# Ciphers, hashes and random numbers. Weak hashes and generators count only beside a sign of something secret.
language: python

aliases:
  Crypto: [Cryptodome]

rules:
  - id: python.crypto.cipher
    family: crypto
    sinks:
      - Crypto.Cipher.{DES,DES3,ARC2,ARC4,Blowfish,XOR}.new
      - api: [Crypto.Cipher.AES.new]
        when: {1|mode: ".*MODE_ECB"}
      - cryptography.hazmat.**.algorithms.{TripleDES,Blowfish,ARC4,IDEA,CAST5,RC2}
      - cryptography.hazmat.**.modes.ECB
    bad:
      - |
        from Crypto.Cipher import AES
        AES.new(key, AES.MODE_ECB)
    good:
      - |
        from Crypto.Cipher import AES
        AES.new(key, AES.MODE_GCM)

  - id: python.crypto.hash
    family: crypto
    cwe: 328
    message: A broken hash is used on a password or another secret.
    sinks:
      - api: ["hashlib.{md5,sha1}", "Crypto.Hash.{MD2,MD4,MD5,SHA,SHA1}.new", "cryptography.hazmat.**.hashes.{MD5,SHA1}"]
        unless: &not-for-security {usedforsecurity: "false"}
        or_within: &named-for-a-secret .*(passw|secret|credential).*
        with: &a-secret
          - ~.{*password,*passwd,*password_hash}=
          - api: ["{hashlib,Crypto,cryptography}.**.*", open]
            when: {0..: '.*(passw(or)?d|passphrase|credential).*|.*[._]pwd(\..*)?'}
      - api: [hashlib.new]
        when: {0|name: "md[245]|sha-?1?"}
        unless: *not-for-security
        or_within: *named-for-a-secret
        with: *a-secret
    bad:
      - |
        import hashlib
        def protect(password):
            return hashlib.md5(password.encode()).hexdigest()
    good:
      - |
        import hashlib
        def etag(content):
            return hashlib.md5(content).hexdigest()

  - id: python.random.secret
    family: random
    advice: Use the `secrets` module.
    sinks:
      - api:
          - random.{random,randint,randrange,getrandbits,randbytes,choice,choices,sample,uniform,gauss,normalvariate}
          - random.Random.{random,randint,randrange,getrandbits,randbytes,choice,choices,sample}
        with:
          - ~.{cookies,COOKIES}.get
          - ~.{set_cookie,set_password,make_password,generate_password_hash}
          - ~.{*token,*password,*secret,*secret_key,*otp,nonce,salt,session_id,verification_code,reset_code}=
          - "{flask,web}.**.session.*="
        or_within: (.*[._])?(gen|generate|make|create|new|random|reset)\w*(token|password|passwd|secret|secret_key|api_?key|otp|nonce|salt|session_?id|(verification|reset|auth)_code)
        without: ["{time,asyncio}.sleep"]
    bad:
      - |
        import random
        def reset(user):
            user.reset_token = str(random.getrandbits(64))
    good:
      - |
        import random
        def tip(tips):
            return random.choice(tips)
