# Parts of names, in lower case. They count only where there is no code to read, and they add doubt but refute nothing.

# A library function that makes its argument harmless.
cleaning: [escape, sanit, encode, quote, purif, slug, secure, encrypt, hash]
# One that only sounds as if it did.
undoing: [unescape, unquote, decode, hashmap, hashset, hashtable]
# One that says whether its argument is harmless.
testing: [valid, safe, allow, permit, trusted, whitelist, reference, sameorigin]
# A setting with which an operator turns verification off.
switches: [verif, secure, ssl, tls, cert, trust, unauthori, hostkey, host_key]
