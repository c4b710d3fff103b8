# JDBC, object mappers, query builders and NoSQL clients.
language: java

aliases:
  java.sql.Connection: [~.getConnection]
  java.sql.Statement: [~.createStatement]
  spring.Jdbc:
    - org.springframework.jdbc.core.**.{,NamedParameter}Jdbc{Template,Operations}
    - ~.get{,NamedParameter}JdbcTemplate
  mybatis.Wrapper:
    - com.baomidou.mybatisplus.**.{*Wrapper,Wrappers}

sanitisers:
  - families: [sql]
    api:
      - org.owasp.esapi.**.encodeForSQL
      - ~.StringEscapeUtils.escapeSql
      - java.sql.Statement.enquote{Literal,Identifier}
      - org.postgresql.**.escape{Literal,Identifier}
      - org.jooq.impl.DSL.{val,value,inline,name,param}

rules:
  - id: java.sql.jdbc
    family: sql
    sinks:
      - java.sql.{,Prepared,Callable}Statement.{execute,executeQuery,executeUpdate,executeLargeUpdate,addBatch}
      - ~.{prepareStatement,prepareCall}
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, java.sql.Statement s) { s.execute("drop table " + in.getParameter("t")); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, java.sql.Connection c) {
          c.prepareStatement("select * from t where a = ?").setString(1, in.getParameter("a")); } }

  - id: java.sql.libraries
    family: sql
    sinks:
      - spring.Jdbc.{execute,update,batchUpdate,query,queryForObject,queryForList,queryForMap,queryForRowSet,queryForStream,queryForInt,queryForLong}(0.<text>)
      - org.springframework.**.{JdbcClient,DatabaseClient}.**.sql
      - org.springframework.jdbc.core.PreparedStatementCreatorFactory
      - org.springframework.data.jpa.domain.JpaSort.unsafe(0..)
      - ~.{createNativeQuery,createSQLQuery,createSelectionQuery,createMutationQuery,createNativeMutationQuery}
      - api: [~.createQuery(0.<text>)]
        unless: {0: ".*Criteria.*"}
      - org.hibernate.criterion.Restrictions.sqlRestriction
      - org.springframework.orm.**.{,get}HibernateTemplate.{find,bulkUpdate,iterate}
      - "{javax,jakarta}.jdo.**.{newQuery,setFilter,setOrdering}(last)"
      - io.quarkus.**.Panache*.{find,list,stream,update,delete,count}
      - org.apache.ibatis.annotations.{Select,Insert,Update,Delete}.<interpolate>
      - org.apache.ibatis.jdbc.SqlRunner.{selectOne,selectAll,insert,update,delete,run}
      - org.apache.ibatis.jdbc.SQL.**.{SELECT,FROM,WHERE,ORDER_BY,GROUP_BY,HAVING,SET}
      - mybatis.Wrapper.**.{apply,last,having,exists,notExists,setSql}
      - mybatis.Wrapper.**.{inSql,notInSql}(1)
      - com.github.pagehelper.PageHelper.orderBy
      - org.jooq.**.{DSLContext,using}.{fetch,fetchOne,fetchMany,fetchLazy,execute,query,resultQuery}(0.<text>)
      - org.jooq.impl.DSL.{sql,field,condition,table,query,resultQuery}(0.<text>)
      - org.{jdbi,skife}.**.{Handle,$0}.{execute,select,createUpdate,createCall,createScript,prepareBatch}
      - org.apache.commons.dbutils.{,Async}QueryRunner.{query,update,insert,execute,batch}(0.<text>)
      - com.jfinal.plugin.activerecord.{Db,Model}.{find,findFirst,query,update,delete}(0.<text>)
      - io.vertx.**.{*Client,*Pool,*Connection}.{query,preparedQuery,queryWithParams,updateWithParams}
      - io.r2dbc.spi.Connection.createStatement
      - android.database.sqlite.SQLiteDatabase.{execSQL,rawQuery}
      - org.apache.spark.sql.SparkSession.sql
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in, javax.persistence.EntityManager m) { m.createQuery("from T order by " + in.getParameter("by")); } }
      - |
        interface Orders { @org.apache.ibatis.annotations.Select("select * from t order by ${by}") Object all(String by); }
        class A { void f(javax.servlet.ServletRequest in, Orders m) { m.all(in.getParameter("by")); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in, org.springframework.jdbc.core.JdbcTemplate t) { t.update("delete from t where a = ?", in.getParameter("a")); } }

  - id: java.sql.nosql
    family: sql
    cwe: 943
    sinks:
      - org.springframework.data.mongodb.core.query.BasicQuery
      - com.mongodb.client.model.Filters.where
      - com.mongodb.**.{BasicDBObject,JSON}.parse
      - api: ["org.bson.{,Bson}Document.parse"]
        with: ["com.mongodb.**.{find,aggregate,deleteOne,deleteMany,updateMany,countDocuments,runCommand}"]
      - api: ["{org,com}.{bson,mongodb}.{Document,BasicDBObject}(1)", "{org,com}.{bson,mongodb}.{Document,BasicDBObject}.**.{put,append}(1)"]
        when: {0: '\$where'}
      - com.datastax.**.{,Cql}Session.{execute,executeAsync,prepare}(0.<text>)
      - org.neo4j.**.{Session,session,Transaction,GraphDatabaseService}.{run,execute}
      - com.couchbase.client.java.Cluster.query
    bad:
      - |
        class A { void f(javax.servlet.ServletRequest in) { com.mongodb.client.model.Filters.where("this.a == " + in.getParameter("a")); } }
    good:
      - |
        class A { void f(javax.servlet.ServletRequest in) { com.mongodb.client.model.Filters.eq("a", in.getParameter("a")); } }
