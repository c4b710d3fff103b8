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
    message: A password is hashed with a fast, broken hash.
    advice: Use bcrypt, scrypt or Argon2.
    sinks:
      - api: ["crypto.{md5,sha1}.Sum", "crypto.{md5,sha1}.New.Write", x.crypto.md4.New.Write]
        when: {0: ".*(passw(or)?d|pwd)"}
    bad:
      - |
        import "crypto/md5"
        func hash(user User) { md5.Sum([]byte(user.Password)) }
    good:
      - |
        import "crypto/md5"
        func tag(user User) { md5.Sum([]byte(user.Email)) }

  - id: go.random.secret
    family: random
    sinks:
      - math.rand.Read
      - api: ["math.rand.**.{Int,Intn,IntN,Int31,Int31n,Int63,Int63n,Int64,Uint32,Uint64,Read}"]
        with:
          - net.http.{SetCookie,Cookie}
          - ~.{SetCookie,GenerateFromPassword,SignedString}
          - ~.{*Token,*Secret,*Password,Nonce,Salt,SessionID}=
          - crypto.aes.NewCipher
    bad:
      - |
        import ("fmt"; "math/rand"; "net/http")
        func login(w http.ResponseWriter) { http.SetCookie(w, &http.Cookie{Name: "id", Value: fmt.Sprint(rand.Int63())}) }
    good:
      - |
        import "math/rand"
        func jitter() int { return rand.Intn(100) }
