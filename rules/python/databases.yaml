# SQL drivers and ORMs, other query languages, and LDAP.
language: python

aliases:
  sqlalchemy: [sqlmodel, flask_sqlalchemy.SQLAlchemy, sqlalchemy.sql, sqlalchemy.sql.expression, sqlalchemy.future]
  psycopg: [psycopg2]

sanitisers:
  - families: [sql]
    api:
      - sqlalchemy.{select,insert,update,delete,bindparam,literal,and_,or_}
      - sqlalchemy.**.{values,bindparams,params,order_by,group_by,having,limit,offset,returning,options,join}
      - ~.{identifier_preparer,preparer}.quote{,_identifier}
      - psycopg.sql.{Identifier,Literal,Placeholder}
      - psycopg.extensions.{quote_ident,adapt,QuotedString}
      - ~.{mogrify,escape_string}
      - "{pymysql,MySQLdb}.**.{escape,literal}"
  - families: [ldap]
    api: ["{ldap,ldap3}.**.{escape_filter_chars,escape_dn_chars,escape_rdn,filter_format,escape_bytes}"]

rules:
  - id: python.sql.dbapi
    family: sql
    sinks:
      - ~.{*cursor,*Cursor,cur,curs,cr,*conn,*connection,*Connection,connect,con,cnx,*db,database,*session,*Session,sessionmaker,*engine,Engine,pool,acquire,begin}.{execute,executemany}(0.<text>|sql|query|operation|statement.<text>)
      - "{sqlite3,aiosqlite,psycopg,pymysql,MySQLdb,mysql,aiomysql,pyodbc,pymssql,oracledb,cx_Oracle,duckdb,asyncpg,databases,cassandra,snowflake,trino,pyhive}.**.{execute,executemany,execute_async}(0.<text>|sql|query|operation)"
      - ~.{executescript,exec_driver_sql,execute_sql,copy_expert}
      - "{asyncpg,databases}.**.{fetch,fetchrow,fetchval,fetch_all,fetch_one,fetch_val,prepare}(0.<text>|query.<text>)"
      - "{duckdb,pyspark,frappe}.**.sql(0|query|sqlQuery)"
      - "{clickhouse_connect,clickhouse_driver,influxdb,records}.**.{query,command,execute}(0|query)"
      - google.cloud.bigquery.Client.query(0|query)
      - pandas.read_sql{,_query}(0.<text>|sql.<text>)
      - psycopg.extras.execute_{values,batch}(1)
      # Any other driver, where the text is plainly SQL.
      - api: ["~.{execute,executemany,query,sql,raw,fetch,fetchrow,fetchval,fetch_all,fetch_one,execute_query,run_query}(0.<text>)"]
        when: {0: '\s*(select\s.*|insert\s+into\s.*|update\s.*|delete\s+from\s.*|(create|drop|alter)\s+(table|database|schema|user|index)\s.*|.*\swhere\s.*)'}
    bad:
      - |
        import sqlite3, flask
        sqlite3.connect("db").execute(f"select * from users where name = '{flask.request.args['name']}'")
    good:
      - |
        import sqlite3, flask
        sqlite3.connect("db").execute("select * from users where name = ?", [flask.request.args["name"]])

  - id: python.sql.orm
    family: sql
    sinks:
      - sqlalchemy.{text,literal_column,DDL}(0|text)
      - psycopg.sql.SQL
      - peewee.{SQL,RawQuery}
      - tortoise.**.{RawSQL,execute_query,execute_query_dict,execute_script}
      - "{peewee,tortoise}.**.Model.raw"
    bad:
      - |
        import flask, sqlalchemy
        sqlalchemy.select(User).order_by(sqlalchemy.text(flask.request.args["sort"]))
    good:
      - |
        import flask, sqlalchemy
        def find(session):
            session.execute(sqlalchemy.select(User).where(User.name.like(flask.request.args["name"])))

  - id: python.sql.nosql
    family: sql
    cwe: 943
    advice: Pass values as parameters, and never as the query's code.
    sinks:
      - api: ["~.{find,find_one,count_documents,delete_many,update_many}(0.$where)"]
        when: {0.$where: '.*\b(this|obj)\..*'}
      - "{neo4j,py2neo}.**.{run,execute_query}(0|query)"
      - api: ["?.{tx,session,graph}.run"]
        when: {0: '\s*(match|merge|create)\s*\(.*'}
      - arango.**.aql.execute
    bad:
      - |
        import flask, pymongo
        pymongo.MongoClient().shop.users.find({"$where": "this.name == '%s'" % flask.request.args["name"]})
    good:
      - |
        import flask, pymongo
        pymongo.MongoClient().shop.users.find({"name": flask.request.args["name"]})

  - id: python.sql.mongo-operators
    family: sql
    cwe: 943
    status: shadow
    message: Untrusted data is a MongoDB filter, and may hold operators.
    advice: Convert each value to a string, or compare it with `$eq`.
    sinks: ["{pymongo,motor,flask_pymongo}.**.{find_one,find_one_and_update,update_one,delete_one,aggregate}(0|filter)"]
    bad:
      - |
        import flask, pymongo
        pymongo.MongoClient().shop.users.find_one(flask.request.json)
    good:
      - |
        import flask, pymongo
        pymongo.MongoClient().shop.users.find_one({"age": int(flask.request.json["age"])})

  - id: python.ldap.search
    family: ldap
    sinks:
      - ldap3.**.search(0|1|search_base|search_filter)
      - ~.search(search_filter)
      - ~.search_{s,st,ext_s}(0|2|base|filterstr)
      - ldap.**.search{,_ext}(0|2|base|filterstr)
      - api: ["?.**.search(1)"]
        when: {1: '\([&|]?\(?\w+=.*'}
    bad:
      - |
        import flask, ldap3
        ldap3.Connection("ldap").search("dc=shop", f"(uid={flask.request.args['user']})")
    good:
      - |
        import flask, ldap3
        user = ldap3.utils.conv.escape_filter_chars(flask.request.args["user"])
        ldap3.Connection("ldap").search("dc=shop", f"(uid={user})")
