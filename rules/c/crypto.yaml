# OpenSSL's and Mbed TLS's ciphers, hashes and keys, and the C library's random numbers.
language: c

rules:
  - id: c.crypto.cipher
    family: crypto
    sinks:
      - EVP_{des,des_ede,des_ede3,rc2,bf}_{ecb,cbc,cfb,ofb}
      - EVP_{rc4,rc4_40,aes_128_ecb,aes_192_ecb,aes_256_ecb}
      - "{DES_ecb_encrypt,DES_ncbc_encrypt,RC4_set_key,mbedtls_des_setkey_enc,mbedtls_arc4_setup}"
      - api: [RSA_generate_key, RSA_generate_key_ex, EVP_PKEY_CTX_set_rsa_keygen_bits]
        when: {0|1: "512|768|1024"}
    bad:
      - |
        void lock(EVP_CIPHER_CTX *context) { EVP_EncryptInit(context, EVP_des_ecb(), 0, 0); }
    good:
      - |
        void lock(EVP_CIPHER_CTX *context) { EVP_EncryptInit(context, EVP_aes_256_gcm(), 0, 0); }

  # Most uses are checksums, or are what a protocol demands, so it takes a sign that the input is a secret.
  - id: c.crypto.password-hash
    family: crypto
    cwe: 328
    sinks:
      - api: ["{MD4,MD5,SHA1}{,_Init}", "EVP_{md4,md5,sha1}"]
        with: [getpass, EVP_BytesToKey]
        or_within: ".*(passw|pwd|secret|credential).*"
    bad:
      - |
        void hash_password(EVP_MD_CTX *context) { EVP_DigestInit(context, EVP_md5()); }
    good:
      - |
        void hash_password(EVP_MD_CTX *context) { EVP_DigestInit(context, EVP_sha256()); }

  - id: c.random.secret
    family: random
    sinks:
      - api: ["{rand,rand_r,random,lrand48,mrand48}"]
        with:
          - "{crypt,crypt_r,HMAC,PKCS5_PBKDF2_HMAC,AES_set_encrypt_key,mbedtls_aes_setkey_enc}"
          - EVP_{Encrypt,Cipher}Init{,_ex}
          - cgiHeaderCookieSetString
        or_within: ".*(token|secret|passw|nonce|salt|session_?id|cookie).*"
    bad:
      - |
        char *hash(char *password) { char salt[3] = {rand(), rand(), 0}; return crypt(password, salt); }
    good:
      - |
        int jitter(void) { return rand() % 100; }
