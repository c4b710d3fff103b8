# Ciphers, hashes, random numbers and TLS.
language: java

rules:
  - id: java.crypto.cipher
    family: crypto
    sinks:
      # A bare `AES` means ECB.
      - api: [javax.crypto.Cipher.getInstance]
        when: {0: "(DES|DESede|TripleDES|RC2|RC4|ARCFOUR|Blowfish|PBEWithMD5AndDES)(/.*)?|AES(_\\d+)?(/ECB/.*)?|RSA/\\w+/NoPadding"}
      - javax.crypto.NullCipher
      - api: [java.security.KeyPairGenerator.**.initialize]
        when: {0: "512|768|1024"}
    bad:
      - |
        class A { void f() { javax.crypto.Cipher.getInstance("DES/CBC/PKCS5Padding"); } }
    good:
      - |
        class A { void f() { javax.crypto.Cipher.getInstance("AES/GCM/NoPadding"); } }

  - id: java.crypto.hash
    family: crypto
    cwe: 328
    message: A broken hash function is used.
    advice: Use SHA-256 or better, and for passwords a slow function such as Argon2, bcrypt or PBKDF2.
    sinks:
      - api: [java.security.MessageDigest.getInstance]
        when: {0: "MD[245]|SHA-?1?"}
        # It hashes a string, or stands where requests or secrets are handled.
        with: [~.getBytes, "servlet.{Request,Response}.*", "~.*{Password,Passwd,Pwd}"]
        or_within: .*[.]\w*(passw|pwd|credential|secret|token|sign|hash)\w*
        without:
          - java.io.FileInputStream
          - java.security.Digest{Input,Output}Stream
          - java.nio.file.Files.{newInputStream,readAllBytes}
        not_within: .*(checksum|etag|fingerprint|cache|uuid|websocket).*|.*(?-i:Id|Name)
      - api:
          - ~.DigestUtils.{md5,md5Hex,sha1,sha1Hex,shaHex,md5Digest,md5DigestAsHex}
          - cn.hutool.crypto.**.{md5,md5Hex,sha1,sha1Hex}
          - com.google.common.hash.Hashing.{md5,sha1}
        with: ["~.*{Password,Passwd,Pwd}"]
        or_within: .*(passw|pwd|credential).*
    bad:
      - |
        class A { byte[] f(String password) { return java.security.MessageDigest.getInstance("MD5").digest(password.getBytes()); } }
    good:
      - |
        class A { byte[] f(byte[] data) { return java.security.MessageDigest.getInstance("SHA-256").digest(data); } }

  - id: java.random.secret
    family: random
    sinks:
      - api:
          - java.util.{Random,SplittableRandom}.{nextInt,nextLong,nextBytes,nextFloat,nextDouble,nextGaussian,ints,longs}
          - java.util.concurrent.ThreadLocalRandom.**.{nextInt,nextLong,nextBytes,nextDouble}
          - java.lang.{Math,StrictMath}.random
          - org.apache.commons.lang{,3}.RandomStringUtils.{random,randomAlphanumeric,randomAlphabetic,randomNumeric,randomAscii}
          - cn.hutool.**.RandomUtil.{randomString,randomNumbers}
        unless: {this: ".*SecureRandom.*"}
        with:
          - servlet.Cookie
          - servlet.Session.{setAttribute,putValue}
          - javax.crypto.spec.{SecretKey,IvParameter,GCMParameter,PBEKey}Spec
          - ~.set*{Token,Password,Secret,Salt,Nonce,Otp,ApiKey,SessionId}
        or_within: .*(token|password|passwd|secret|salt|nonce|(?-i:Otp|OTP)|api_?key|session_?id|(verification|reset|auth)code)\w*
    bad:
      - |
        class A { Object f() { return new javax.servlet.http.Cookie("sid", "" + new java.util.Random().nextLong()); } }
    good:
      - |
        class A { void f() { Thread.sleep(new java.util.Random().nextInt(100)); } }

  - id: java.tls.unverified
    family: tls
    sinks:
      - org.apache.{http,hc}.**.{NoopHostnameVerifier,AllowAllHostnameVerifier,TrustAllStrategy,TrustSelfSignedStrategy}
      - api:
          - ~.{setHostnameVerifier,setDefaultHostnameVerifier,setSSLHostnameVerifier,hostnameVerifier,SSLConnectionSocketFactory,loadTrustMaterial,trustManager}
        when: {last: '.*(NoopHostnameVerifier|ALLOW_ALL_HOSTNAME_VERIFIER|TrustAllStrategy|InsecureTrustManagerFactory).*'}
      - api: ["~.{setHostnameVerifier,setDefaultHostnameVerifier,setSSLHostnameVerifier,hostnameVerifier,loadTrustMaterial}"]
        when: {last: "returns true"}
      - javax.net.ssl.X509{,Extended}TrustManager.checkServerTrusted.<accepts>
      - javax.net.ssl.HostnameVerifier.verify.<accepts>
      - api: ["io.vertx.**.setTrustAll", org.eclipse.jetty.**.setTrustAll]
        when: {0: "true"}
      - api: [javax.net.ssl.SSLContext.getInstance]
        when: {0: 'SSLv[23]|TLSv1(\.1)?'}
    bad:
      - |
        class A { void f() { javax.net.ssl.HttpsURLConnection.setDefaultHostnameVerifier((host, session) -> true); } }
      - |
        class A implements javax.net.ssl.X509TrustManager { public void checkServerTrusted(Object[] chain, String type) {} }
    good:
      - |
        class A { void f() { javax.net.ssl.HttpsURLConnection.setDefaultHostnameVerifier((host, session) -> host.equals("a")); } }
