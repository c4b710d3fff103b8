# LDAP through JNDI, Spring, UnboundID and Apache Directory.
language: java

sanitisers:
  - families: [ldap]
    api:
      - org.owasp.esapi.**.{encodeForLDAP,encodeForDN}
      - org.springframework.ldap.**.LdapEncoder.{filterEncode,nameEncode}
      - org.springframework.ldap.filter.{Equals,Like}Filter
      - org.springframework.ldap.query.**.{is,like}
      - com.unboundid.ldap.sdk.Filter.{encodeValue,create*Filter}
      - javax.naming.ldap.Rdn.escapeValue

rules:
  - id: java.ldap.search
    family: ldap
    sinks:
      - javax.naming.**.{,Initial}{Dir,Ldap}Context.search(0|1)
      - org.springframework.ldap.**.Ldap{Template,Operations}.{search,searchForObject,authenticate}(1.<text>)
      - org.springframework.ldap.query.LdapQueryBuilder.**.filter
      - org.springframework.ldap.filter.HardcodedFilter
      - com.unboundid.ldap.sdk.LDAPConnection{,Pool}.{search,searchForEntry}(2)
      - com.unboundid.ldap.sdk.SearchRequest(2)
      - com.unboundid.ldap.sdk.Filter.create
      - org.apache.directory.**.Ldap{,Network}Connection.search(1)
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.naming.directory.DirContext d) { d.search("ou=a", "(uid=" + in.getParameter("u") + ")", null); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.naming.directory.DirContext d) { d.search("ou=a", "(uid={0})", in.getParameterValues("u"), null); } }
