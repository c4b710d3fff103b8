# SQL through PDO, mysqli, PostgreSQL, SQLite, ODBC, ADOdb, Doctrine and the frameworks' query builders; MongoDB; LDAP.
language: php

aliases:
  PDO:
    - Doctrine.DBAL.Connection
    - Doctrine.DBAL.Driver.Connection
    - "{mysqli,mysqli_connect,mysqli_init,SQLite3,ADONewConnection,NewADOConnection}"
    - ~.{db,pdo,dbh,getConnection,getPdo,getDb,getDbo}
  Doctrine.ORM.EntityManager:
    - Doctrine.ORM.EntityManagerInterface
    - ~.{getEntityManager,getManager,_em,em,entityManager}
    - ?.{$em,$entityManager}
  Doctrine.QueryBuilder:
    - Doctrine.{ORM,DBAL}.**.QueryBuilder
    - ~.{createQueryBuilder,getQueryBuilder}
    - ?.{$qb,$queryBuilder}

meanings:
  escape:
    - "{addslashes,mysql_real_escape_string,mysql_escape_string,sqlite_escape_string,esc_sql}(0)"
    - "{mysqli_real_escape_string,mysqli_escape_string,pg_escape_string}(last)"
    - ~.{real_escape_string,escape_string,escapeString,escape_str,escape_like_str,_real_escape}(0)
  opaque:
    - "{mysql,mysqli,pg,sqlsrv,oci,odbc}_{fetch_*,result,error,insert_id,num_rows}"
    - Doctrine.QueryBuilder.**.{getQuery,setParameter,setParameters}

sanitisers:
  - families: [sql]
    api:
      - ~.{quote,qstr,qStr,quoteIdentifier,quoteName,quoteValue,quoteTableName,quoteColumnName,quoteInto}
      - ~.{createNamedParameter,createPositionalParameter,literal}
      - PDO.{escape,escape_identifiers,protect_identifiers}
      - pg_escape_{literal,identifier,bytea}
  - families: [ldap]
    api: [ldap_escape, Symfony.Component.Ldap.**.escape]

rules:
  - id: php.sql.drivers
    family: sql
    sinks:
      - mysqli_{query,multi_query,real_query,prepare,execute_query}(1|$query)
      - "{mysql_query,mysql_unbuffered_query,mssql_query,db_query,sqlite_query}(0)"
      - "{pg_query,pg_send_query,pg_prepare}(last)"
      - "{pg_query_params,sqlsrv_query,sqlsrv_prepare,oci_parse,odbc_exec,odbc_prepare,db2_exec,ibase_query}(1.<text>)"
      - PDO.{query,exec,prepare,multi_query,real_query,execute_query,querySingle,simple_query,setQuery,createCommand}(0|$query|$sql)
      - PDO.{executeQuery,executeStatement,executeUpdate,fetchOne,fetchAssociative,fetchAllAssociative,fetchFirstColumn}(0|$sql)
      - PDO.{Execute,GetOne,GetRow,GetAll,GetCol,GetAssoc,SelectLimit,rawQuery}(0.<text>)
      - ?.**.{query,prepare,exec,executeQuery,executeStatement,multi_query,sql_query}(0.<text>)
    bad:
      - <?php (new PDO('sqlite:shop.db'))->query("SELECT * FROM orders WHERE id = {$_GET['id']}");
      - <?php mysqli_query($link, 'SELECT * FROM orders WHERE id = ' . mysqli_real_escape_string($link, $_GET['id']));
    good:
      - <?php (new PDO('sqlite:shop.db'))->prepare('SELECT * FROM orders WHERE id = ?')->execute([$_GET['id']]);
      - <?php mysqli_query($link, "SELECT * FROM orders WHERE id = '" . mysqli_real_escape_string($link, $_GET['id']) . "'");

  - id: php.sql.doctrine
    family: sql
    sinks:
      - Doctrine.ORM.EntityManager.{createQuery,createNativeQuery}(0)
      - Doctrine.QueryBuilder.**.{where,andWhere,orWhere,having,andHaving,orHaving,groupBy,addGroupBy,select,addSelect}(0.<text>)
      - Doctrine.QueryBuilder.**.{orderBy,addOrderBy}(0, 1)
    bad:
      - <?php $em->createQueryBuilder()->select('o')->where('o.state = ' . $_GET['state']);
    good:
      - <?php $em->createQueryBuilder()->where('o.state = :state')->setParameter('state', $_GET['state']);

  - id: php.sql.raw-fragments
    family: sql
    sinks:
      - ~.{whereRaw,orWhereRaw,havingRaw,orHavingRaw,selectRaw,orderByRaw,groupByRaw,fromRaw,findBySql}(0)
      - ~.DB.**.{raw,select,selectOne,statement,unprepared,affectingStatement,scalar}(0.<text>)
      - ~.DB.{insert,update,delete}(0)
      - "{yii,Illuminate,Laminas,Zend}.**.Expression(0)"
      - yii.db.**.{where,andWhere,orWhere,having,join,leftJoin}(0.<text>)
      - api: ["PDO.**.{where,or_where,having}(0.<text>)"]
        when: {1: absent}
    bad:
      - <?php Order::whereRaw("state = '" . $_GET['state'] . "'")->get();
    good:
      - <?php Order::whereRaw('state = ?', [$_GET['state']])->get();

  - id: php.sql.mongodb
    family: sql
    cwe: 943
    sinks:
      - MongoDB.**.{find,findOne,count,countDocuments,deleteOne,deleteMany,updateOne,updateMany}(0.$where)
      - MongoDB.BSON.Javascript(0)
      - MongoCode(0)
    bad:
      - <?php (new MongoDB\Client())->shop->orders->find(['$where' => 'this.id == ' . $_GET['id']]);
    good:
      - <?php (new MongoDB\Client())->shop->orders->find(['id' => (int) $_GET['id']]);

  - id: php.ldap.search
    family: ldap
    sinks:
      - ldap_{search,list,read}(2|$filter)
      - Symfony.Component.Ldap.**.query(0, 1)
      - "{Laminas,Zend}.Ldap.Ldap.{search,searchEntries}(0)"
    bad:
      - <?php ldap_search($link, 'dc=example', '(uid=' . $_POST['user'] . ')');
    good:
      - <?php ldap_search($link, 'dc=example', '(uid=' . ldap_escape($_POST['user']) . ')');
