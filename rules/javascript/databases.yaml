# SQL drivers, query builders and ORMs; MongoDB; LDAP and XPath.
language: javascript

aliases:
  mysql: ["{mysql2,mariadb,promise-mysql}"]
  knex: ["?.{knex,trx}"]
  mongodb.Collection:
    - "{mongodb,mongojs,monk}.**.{collection,Collection}"
    - mongoose.**.{model,Model,models}
    - mongoose.models.*
    - nestjs.mongoose.InjectModel
    - ?.**.collection
    - "{nedb,marsdb}"

meanings:
  lookup:
    - ?.**.{readFile,readDir,load,fetch,list,findBy*,getBy*,getAll}(this)
    - ~.{findOne,findById,findAll,findByPk,findAndCountAll,findOrCreate,findOneBy,findOneOrFail}(this)
    - ~.{findUnique,findUniqueOrThrow,findFirst,findFirstOrThrow,findMany,getMany,getOne}(this)
    - "{sequelize,sequelize-typescript,typeorm,prisma,mongoose,objection}.**.{find,create,update,upsert,count,destroy}(this)"
    - "{redis,ioredis}.**.get(this)"
    - ~.{hget,hgetall,hmget,mget,smembers,zrange,lrange}(this)

sanitisers:
  - families: [sql]
    api:
      - "{mysql,sqlstring,sequelize,pg}.**.{escape,escapeId,escapeLiteral,escapeIdentifier}"
      - "{pg-escape,pg-format}.{ident,literal}"
      - "{mysql,sqlstring}.**.format"
      - ?.**.{escape,escapeId,escapeLiteral,escapeIdentifier,quoteIdentifier}
      - "{pg-format,sql-template-strings,sql-template-tag,mongo-sanitize}"
      - ~.{ObjectId,ObjectID}
  # These tags bind what a template holds.
  - families: [sql]
    api: ["~.{sql,SQL}"]
    when: {"0.0": '.*[\s=(].*'}
  - families: [ldap]
    api: ["ldap-escape.{filter,dn}", "{ldapjs,ldapts}.**.{*Filter,escape}"]

rules:
  - id: javascript.sql.driver
    family: sql
    sinks:
      - "{mysql,pg,mssql,oracledb,tedious,libsql,neondatabase,cassandra-driver,odbc}.**.{query,execute,batch}(0.<text>|0.sql|0.text)"
      - "{sqlite3,sqlite,better-sqlite3,duckdb}.**.{exec,prepare}(0.<text>)"
      - "{sqlite3,duckdb}.{Database,verbose,cached}.{run,all,get,each}(0.<text>)"
      - sqlite3.{verbose,cached}.Database.{run,all,get,each}(0.<text>)
      - sqlite.open.{run,all,get,each}(0.<text>)
      - pg-promise.**.{query,none,one,oneOrNone,many,manyOrNone,any,result}(0.<text>)
      - postgres.**.unsafe
      - tedious.Request
      - neo4j-driver.**.run
      - ?.**.{query,queryAsync,executeSql}(0.<text>|0.sql|0.text)
      - ?.**.{db,database,connection,conn,pool}.{execute,exec,run,all,each,prepare}(0.<text>)
    bad: ["exports.get = (req) => new (require('pg').Pool)().query(`select * from t where id = ${req.params.id}`);"]
    good: ["exports.get = (req) => new (require('pg').Pool)().query('select * from t where id = $1', [req.params.id]);"]
  - id: javascript.sql.orm
    family: sql
    sinks:
      - "{sequelize,sequelize-typescript,typeorm,mikro-orm}.**.{query,literal,execute}(0.<text>|0.query)"
      - "{knex,objection,drizzle-orm,kysely,prisma,bookshelf}.**.raw(0.<text>)"
      - ~.{whereRaw,orWhereRaw,andWhereRaw,havingRaw,orderByRaw,groupByRaw,joinRaw,fromRaw}
      - ~.{$queryRawUnsafe,$executeRawUnsafe}
      - ~.createQueryBuilder.**.{where,andWhere,orWhere,having,orderBy,addOrderBy,groupBy}(0.<text>)
      - ?.**.{db,sequelize,Sequelize}.{raw,literal}
    bad: ["exports.get = (req) => require('knex')({})('t').whereRaw(`name = '${req.query.name}'`);"]
    good: ["exports.get = (req) => require('knex')({})('t').whereRaw('name = ?', [req.query.name]);"]
  - id: javascript.sql.mongo-operator
    family: sql
    cwe: 943
    message: "Untrusted input can be an object such as `{$ne: null}`, which changes what a query matches."
    advice: Convert the value to a string, check its type, or compare it with `$eq`.
    sinks:
      - mongodb.Collection.{find,findOne,count,countDocuments,exists,remove}(0.<structure>|0.*.<structure>)
      - mongodb.Collection.{update,delete,replace}{,One,Many}(0.<structure>|0.*.<structure>)
      - ~.findOneAnd{Update,Delete,Remove,Replace}(0.<structure>|0.*.<structure>)
      - ?.**.findOne(0.*.<structure>)
    bad: ["exports.get = (req, db) => db.collection('users').findOne({ token: req.body.token });"]
    good: ["exports.get = (req, db) => db.collection('users').findOne({ token: String(req.body.token) });"]
  - id: javascript.code.mongo-where
    family: code
    sinks:
      - api: ["~.{find,findOne,count,countDocuments,update,updateOne,updateMany,deleteOne,deleteMany}(0.$where)"]
        when: {0.$where: '(this|obj)\..*|.*(this\.\w+ *[=<>!]|return ).*'}
      - {api: [~.$where], trusts_callers: true}
    bad: ["exports.get = (req, db) => db.collection('t').find({ $where: `this.n > ${req.query.n}` });"]
    good: ["exports.get = (req, db) => db.collection('t').find({ $where: `this.n > ${Number(req.query.n)}` });"]
  - id: javascript.ldap.filter
    family: ldap
    sinks:
      - "{ldapjs,ldapts}.**.search(1.filter.<text>)"
      - ldapjs.parseFilter
      - activedirectory.**.{find,findUsers,findGroups}
    bad: ["exports.get = (req) => require('ldapjs').createClient({}).search('o=a', { filter: `(uid=${req.query.u})` });"]
    good: ["exports.get = (req) => require('ldapjs').createClient({}).search('o=a', { filter: '(uid=*)' });"]
  - id: javascript.xpath.expression
    family: xpath
    sinks:
      - xpath.{select,select1,evaluate,parse,useNamespaces}(0.<text>)
      - "{libxmljs,libxmljs2}.**.{find,get}"
    bad: ["exports.get = (req, doc) => require('xpath').select(`//user[@name='${req.query.name}']`, doc);"]
    good: ["exports.get = (req, doc) => require('xpath').select('//user', doc);"]
