# database/sql, sqlx, pgx, GORM, xorm, Bun, go-pg, Beego's ORM, query builders, MongoDB, LDAP and XPath.
language: go

sources:
  # Addresses in a database, such as those of webhooks and feeds, are ones that users gave.
  - kind: stored
    families: [ssrf]
    api:
      - "{database,pgx,sqlx}.**.Scan(0..)"

sanitisers:
  - families: [sql]
    api:
      - pq.{QuoteIdentifier,QuoteLiteral}
      - pgx.Identifier.Sanitize
      - "{gorm,xorm}.**.Quote"
      - "{bun,pg}.Ident"
      # A builder gives a query with placeholders. Its own text is judged where it is put in.
      - "{squirrel,goqu,go-sqlbuilder,builder,dbr}.**.{ToSql,ToSQL,MustSql,Build}"
      - "{squirrel,goqu,builder}.{Eq,NotEq,Neq,Like,ILike,NotLike,Gt,Gte,GtOrEq,Lt,Lte,LtOrEq,In,NotIn,Ex,And,Or,Expr}"
      - gorm.Expr
      - gorm.clause.{Column,Eq,IN,Like,OrderByColumn,OrderBy}
  - families: [ldap]
    api: ["{ldap,go-ldap}.{EscapeFilter,EscapeDN}"]

meanings:
  same:
    - sqlx.**.Rebind(last)
    - sqlx.{In,Named}(0)
  lookup:
    - "{gorm,xorm,bun,pg,database,sqlx,pgx,mongo-driver,go-redis,redis,dbx,dbr,ent,bbolt,badger}.*.**.*(this)"

rules:
  - id: go.sql.driver
    family: sql
    sinks:
      - api:
          - "{database,sqlx}.**.{Query,QueryRow,Exec,Prepare,Queryx,QueryRowx,MustExec,Preparex,NamedExec,NamedQuery,PrepareNamed}"
          - "{database,sqlx,?,<interface>}.**.{Query,QueryRow,Exec,Prepare,Queryx,QueryRowx,MustExec,Preparex,NamedExec,NamedQuery}Context(1)"
          - sqlx.*.**.{Get,Select}(1)
          - sqlx.*.**.{Get,Select}Context(2)
        # A prepared statement takes only the values to bind.
        except: ["~.{Prepare*,*Stmt,Stmt*,stmt}.*"]
      - pgx.**.{Query,QueryRow,Exec}(1)
      - pgx.Batch.Queue
      - scany.*.{Get,Select}(3)
      - clickhouse-go.**.{Query,QueryRow,Exec}(1)
      - gocql.**.Query
      - gorp.**.{Select,SelectOne}(1)
      - neo4j-go-driver.**.Run(0.<text>|1.<text>)
      - bigquery.**.Query
      - <interface>.{Query,QueryRow,Exec,Prepare}(0.<text>)
      - "?.{db,DB,tx,conn}.{Query,QueryRow,Exec}(0.<text>)"
    bad:
      - |
        import ("database/sql"; "net/http")
        func find(db *sql.DB, r *http.Request) { db.Query("select * from t where a = '" + r.FormValue("a") + "'") }
    good:
      - |
        import ("database/sql"; "net/http")
        func find(db *sql.DB, r *http.Request) { db.Query("select * from t where a = ?", r.FormValue("a")) }

  - id: go.sql.orm
    family: sql
    sinks:
      - gorm.**.{Raw,Exec,Order,Group,Table,Joins,Pluck}
      - gorm.**.{Where,Or,Not,Having,Select,Distinct}(0.<text>)
      - gorm.**.{First,Last,Take,Find,Delete}(1.<text>)
      - gorm.Expr
      - gorm.clause.Expr(SQL)
      - xorm.**.{SQL,Sql,Exec,Query,QueryString,QueryInterface,Where,And,Or,OrderBy,GroupBy,Having,Select}(0.<text>)
      - "{bun,pg}.**.{Where,WhereOr,Having,OrderExpr,GroupExpr,ColumnExpr,TableExpr,Join,JoinOn,Set,NewRaw,Safe}"
      - beego.**.orm.**.{Raw,Where,And,Or,OrderBy,GroupBy,Having,From,FilterRaw}(0.<text>)
      - squirrel.**.{Where,Having,Column,Prefix,Suffix,Expr}(0.<text>)
      - squirrel.**.{Select,Columns,OrderBy,GroupBy}(0..)
      - squirrel.**.{From,Join,LeftJoin}
      - "{builder,dbr,goqu,dbx}.{Expr,L,Literal,NewExp}"
      - "{dbr,dbx}.**.{SelectBySql,NewQuery,OrderBy,Where}(0.<text>)"
      - sqlboiler.queries.**.{Raw,SQL,Where,And,Or,OrderBy,GroupBy}
      - pop.**.{RawQuery,Where,Order}
      - gf.**.Model.**.{Order,Group,Having,Fields,Where}(0.<text>)
    bad:
      - |
        import ("net/http"; "gorm.io/gorm")
        func list(db *gorm.DB, r *http.Request) { db.Order(r.FormValue("sort")) }
    good:
      - |
        import ("net/http"; "gorm.io/gorm")
        func list(db *gorm.DB, r *http.Request) { db.Where("name = ?", r.FormValue("name")) }

  - id: go.sql.mongo
    family: sql
    cwe: 943
    sinks:
      - "{mongo-driver,mgo}.**.{Find,FindOne,CountDocuments,DeleteOne,DeleteMany,UpdateOne,UpdateMany}(0.$where|1.$where)"
    status: shadow
    bad:
      - |
        import ("net/http"; "go.mongodb.org/mongo-driver/mongo")
        func find(c *mongo.Collection, r *http.Request) { c.Find(nil, map[string]any{"$where": r.FormValue("q")}) }
    good:
      - |
        import ("net/http"; "go.mongodb.org/mongo-driver/mongo")
        func find(c *mongo.Collection, r *http.Request) { c.Find(nil, map[string]any{"name": r.FormValue("q")}) }

  - id: go.ldap.filter
    family: ldap
    sinks:
      - ldap.NewSearchRequest(6)
      - ldap.SearchRequest(Filter)
    bad:
      - |
        import ("net/http"; "github.com/go-ldap/ldap/v3")
        func find(r *http.Request) { _ = ldap.SearchRequest{Filter: "(uid=" + r.FormValue("u") + ")"} }
    good:
      - |
        import ("net/http"; "github.com/go-ldap/ldap/v3")
        func find(r *http.Request) { _ = ldap.SearchRequest{Filter: "(uid=" + ldap.EscapeFilter(r.FormValue("u")) + ")"} }

  - id: go.xpath.query
    family: xpath
    sinks:
      - "{xmlquery,htmlquery,jsonquery}.{Find,FindOne,Query,QueryAll}(1)"
      - "{xpath,xmlpath}.{Compile,MustCompile}"
      - goxpath.{Parse,MustParse}
      - etree.**.FindElement{,s}
    bad:
      - |
        import ("net/http"; "github.com/antchfx/xmlquery")
        func find(r *http.Request) { xmlquery.Find(nil, "//user[@name='"+r.FormValue("u")+"']") }
    good:
      - |
        import "github.com/antchfx/xmlquery"
        func find() { xmlquery.Find(nil, "//user") }
