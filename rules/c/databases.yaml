# SQLite, MySQL, libpq, ODBC, OpenLDAP and libxml2.
language: c

sanitisers:
  - families: [sql]
    api: ["PQescape{Literal,Identifier,ByteaConn}"]
  - families: [sql]
    api: [sqlite3_mprintf]
    when: {0: "(?:[^%]|%[^s])*"}

meanings:
  format:
    - sqlite3_mprintf(0, 1..)
  # What they write is escaped, so it is made of no text that matters.
  overwrite:
    - mysql_real_escape_string{,_quote}(1, 3)
    - PQescapeStringConn(1, 3)
    - "{mysql_escape_string,PQescapeString}(0, 2)"

rules:
  - id: c.sql.query
    family: sql
    sinks:
      - sqlite3_{exec,prepare,prepare_v2,prepare_v3,get_table}(1)
      - mysql_{query,real_query,send_query,stmt_prepare}(1)
      - PQ{exec,execParams,sendQuery,sendQueryParams}(1)
      - PQ{prepare,sendPrepare}(2)
      - SQL{ExecDirect,Prepare}{,A,W}(1)
      - dbi_conn_query(1)
      - OCIStmtPrepare(2)
    bad:
      - |
        void find(sqlite3 *db) { sqlite3_exec(db, sqlite3_mprintf("select '%s'", getenv("QUERY_STRING")), 0, 0, 0); }
    good:
      - |
        void find(sqlite3 *db) { sqlite3_exec(db, sqlite3_mprintf("select %Q", getenv("QUERY_STRING")), 0, 0, 0); }

  - id: c.ldap.filter
    family: ldap
    sinks:
      - ldap_search{,_s,_st,_ext,_ext_s}(3)
    bad:
      - |
        void find(LDAP *ldap) { ldap_search_s(ldap, "o=org", 2, getenv("QUERY_STRING"), 0, 0, 0); }
    good:
      - |
        void find(LDAP *ldap) { ldap_search_s(ldap, "o=org", 2, "(uid=*)", 0, 0, 0); }

  - id: c.xpath.query
    family: xpath
    sinks:
      - xmlXPath{Eval,EvalExpression,Compile}
      - xmlXPathNodeEval(1)
    bad:
      - |
        void find(xmlXPathContextPtr context) { xmlXPathEval(getenv("QUERY_STRING"), context); }
    good:
      - |
        void find(xmlXPathContextPtr context) { xmlXPathEval("//user", context); }

  - id: c.xxe.libxml2
    family: xxe
    sinks:
      - api: ["xmlRead{Memory,Doc}(0)", "xmlCtxtRead{Memory,Doc}(1)"]
        when: {last: "XML_PARSE_(NOENT|DTDLOAD)"}
      - api: ["xmlParse{Memory,Doc}"]
        with: [{api: [xmlSubstituteEntitiesDefault], when: {0: "1"}}]
    bad:
      - |
        void parse(void) { xmlReadDoc(getenv("QUERY_STRING"), 0, 0, XML_PARSE_NOENT | XML_PARSE_NOBLANKS); }
    good:
      - |
        void parse(void) { xmlReadDoc(getenv("QUERY_STRING"), 0, 0, XML_PARSE_NONET); }
