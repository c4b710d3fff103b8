# Ciphers, hashes and random numbers.
language: javascript

aliases:
  crypto-js: [CryptoJS]

rules:
  - id: javascript.crypto.cipher
    family: crypto
    sinks:
      - api: ["crypto.{createCipheriv,createCipher}", node-forge.cipher.createCipher]
        when: {"0": "(3?des|des3|rc2|rc4|bf|blowfish)(-.*)?|.*-ecb"}
      - crypto-js.{DES,TripleDES,RC4,Rabbit}.encrypt
      - api: [crypto-js.AES.encrypt]
        when: {2.mode: .*ECB}
      - api: ["crypto.{generateKeyPair,generateKeyPairSync}"]
        when: {1.modulusLength: "512|768|1024"}
    bad: ["require('crypto').createCipheriv('des-ecb', key, null);"]
    good: ["require('crypto').createCipheriv('aes-256-gcm', key, iv);"]
  # Most weak hashes name a cache entry or an avatar, so one counts only where it is given a secret.
  - id: javascript.crypto.hash
    family: crypto
    cwe: 328
    sinks:
      - api: [crypto.createHash]
        when: {"0": "md[245]|sha-?1"}
        with: [{api: [crypto.createHash.update], when: {"0": &secret '(\?|.*\.body)\.\w*(password|passwd|passphrase)'}}]
        or_within: .*(password|passwd|passphrase).*
      - api: ["{md5,sha1,js-md5,blueimp-md5}", "crypto-js.{MD5,SHA1}"]
        when: {"0": *secret}
    bad: ["exports.hash = (req) => require('crypto').createHash('md5').update(req.body.password).digest('hex');"]
    good: ["exports.tag = (req) => require('crypto').createHash('md5').update(req.url).digest('hex');"]
  - id: javascript.random.secret
    family: random
    sinks:
      - api: [Math.random, crypto.pseudoRandomBytes]
        or_within: (.*\.)?(gen|generate|create|make|new|random)\w*(token|secret|password|apikey|sessionid|otp|salt)
        with:
          - ~.{token,resetToken,accessToken,sessionId,secret,password,apiKey,salt,otp}=
          - api: ["http.ServerResponse.{cookie,setCookie}", koa.Context.cookies.set]
            when: {"0": ".*(session|sid|token|auth|remember).*"}
    bad: ["exports.reset = (user) => { user.resetToken = Math.random().toString(36); };"]
    good: ["exports.pick = (items) => items[Math.floor(Math.random() * items.length)];"]
