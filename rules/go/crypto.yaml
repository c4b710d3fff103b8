# Ciphers, hashes, keys and random numbers.
language: go

rules:
  - id: go.crypto.cipher
    family: crypto
    sinks:
      - crypto.des.New{,TripleDES}Cipher
      - crypto.rc4.NewCipher
      - x.crypto.{blowfish,tea,xtea,cast5}.NewCipher
      - api: [crypto.rsa.GenerateKey]
        when: {1: "512|768|1024"}
    bad:
      - |
        import "crypto/des"
        func lock(key []byte) { des.NewCipher(key) }
    good:
      - |
        import "crypto/aes"
        func lock(key []byte) { aes.NewCipher(key) }

  # Most of these hashes name files and cache entries, so it takes a sign that the input is a secret.
  - id: go.crypto.password-hash
    family: crypto
    cwe: 328
    message: A password or another secret is hashed with a fast, broken hash.
    advice: Use bcrypt, scrypt or Argon2.
    sinks:
      - api: ["crypto.{md5,sha1}.{Sum,New}", x.crypto.md4.New]
        with: ["~.{*Password,*Passwd,*PasswordHash}=", crypto.aes.NewCipher]
        or_within: ".*(passw|pwd|credential).*"
    bad:
      - |
        import "crypto/md5"
        func hashPassword(password string) { md5.Sum([]byte(password)) }
    good:
      - |
        import "crypto/md5"
        func cacheKey(address string) { md5.Sum([]byte(address)) }

  - id: go.random.secret
    family: random
    sinks:
      - api: ["math.rand.**.{Int,Intn,IntN,Int31,Int31n,Int63,Int63n,Int64,Uint32,Uint64,Read}"]
        with:
          - net.http.{SetCookie,Cookie}
          - ~.{SetCookie,GenerateFromPassword,SignedString}
          - ~.{*Token,*Secret,*Password,Nonce,Salt,SessionID}=
          - crypto.aes.NewCipher
        or_within: ".*(token|secret|passw|nonce|salt|sessionid|apikey|otp|csrf|(verif|reset|auth).*code).*"
    bad:
      - |
        import ("fmt"; "math/rand"; "net/http")
        func login(w http.ResponseWriter) { http.SetCookie(w, &http.Cookie{Name: "id", Value: fmt.Sprint(rand.Int63())}) }
    good:
      - |
        import "math/rand"
        func jitter() int { return rand.Intn(100) }
