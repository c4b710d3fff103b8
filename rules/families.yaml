# What a rule says unless it speaks for itself.
sql:
  severity: high
  message: Untrusted input is part of a database query.
  advice: Pass values as bound parameters. Pick names of tables and columns from a fixed list.
command:
  severity: critical
  message: Untrusted input is part of a system command.
  advice: Run a fixed program with a list of arguments and no shell, or quote the value for the shell.
code:
  severity: critical
  message: Untrusted input is evaluated as code or as a template.
  advice: Keep the code fixed and pass the input to it as data.
path:
  severity: high
  message: Untrusted input chooses a file, and can leave the intended folder.
  advice: Keep only the file's base name, or resolve the path and then check that it is below the base folder.
xss:
  severity: medium
  message: Untrusted input is written into a page without escaping.
  advice: Escape the value for its place in the page, or use a template that does.
ssrf:
  severity: high
  message: Untrusted input chooses the host that the server connects to.
  advice: Fix the host, or check the parsed host against a list of allowed ones.
redirect:
  severity: medium
  message: Untrusted input chooses the site that the user is sent to.
  advice: Redirect only to paths on this site, or check the parsed host against a list of allowed ones.
deserialization:
  severity: critical
  message: Untrusted input is deserialised by a format that can build any object.
  advice: Use a format that holds only data, such as JSON, or the loader's safe mode.
xxe:
  severity: high
  message: Untrusted XML is parsed with external entities allowed.
  advice: Refuse document type declarations, or turn off external entities, before parsing.
ldap:
  severity: high
  message: Untrusted input is part of an LDAP filter or name.
  advice: Pass values as filter arguments, or escape them with the library's function for it.
xpath:
  severity: high
  message: Untrusted input is part of an XPath expression.
  advice: Keep the expression fixed and pass values as XPath variables.
prototype:
  severity: high
  message: An untrusted key can reach an object's prototype, and change every object.
  advice: Skip the keys `__proto__`, `constructor` and `prototype`, or keep the data in a Map.
trust:
  severity: low
  message: Untrusted input is kept in the session, where later code will trust it.
  advice: Validate the value before storing it, and use fixed keys.
crypto:
  severity: medium
  message: A broken cipher or hash is used.
  advice: Encrypt with AES-GCM or ChaCha20-Poly1305, hash with SHA-256 or better, and store passwords with Argon2 or bcrypt.
random:
  severity: low
  message: A predictable generator makes a value that should be hard to guess.
  advice: Use the platform's cryptographic generator.
cookie:
  severity: low
  message: A cookie may be sent over an unencrypted connection.
  advice: Set the cookie's Secure attribute.
tls:
  severity: medium
  message: The peer's certificate is not verified.
  advice: Leave verification on. For a private authority, add its certificate to the trusted ones.
memory:
  severity: critical
  message: Untrusted input is copied without a bound, or used as a format string.
  advice: Copy with the destination's size as the limit, and keep format strings constant.
other:
  severity: medium
  message: Another scanner reported this.
  advice: See that scanner's description of its rule.
