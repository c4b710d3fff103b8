# SQL through Active Record, Arel, Sequel and the drivers; MongoDB; LDAP.
language: ruby

aliases:
  Connection:
    - ~.{connection,lease_connection,retrieve_connection}
    - Sequel.{connect,sqlite,postgres,mysql2}
    - PG.{connect,Connection}
    - "{Mysql2,TinyTds}.Client"
    - SQLite3.Database
    - "{DB,Trilogy}"
    - ~.{db,conn,@db,@conn,@connection}

meanings:
  # A record is stored data, which its validations and callbacks have seen to.
  opaque:
    - ActiveRecord.Base
    - ApplicationRecord
  lookup:
    - ~.{find,find_by,find_by!,find_by_*,find_or_create_by,find_or_create_by!,find_or_initialize_by,first_or_create}(this)
    - ~.{build,create,create!,save,save!,update,update!,limit,offset,page,per,paginate,includes,preload,ransack,search}(this)
  escape:
    - ~.{quote_string,escape_string}(0)
    - Connection.escape(0)

sanitisers:
  - families: [sql]
    api:
      - ~.{quote,quote_column_name,quote_table_name,quote_ident,escape_literal,escape_identifier,literal,to_sql}
      - ~.sanitize_sql{,_array,_for_conditions,_for_assignment,_for_order}
      - ActiveRecord.Base.sanitize
      # Arel quotes the values that it compares.
      - ~.{eq,not_eq,in,not_in,matches,does_not_match,gt,gteq,lt,lteq,between}
  - families: [ldap]
    api: [Net.LDAP.Filter.escape, Net.LDAP.Filter.equals, Net.LDAP.DN.escape]

rules:
  - id: ruby.sql.active-record
    family: sql
    sinks:
      # A map of conditions is bound, and so is all of a list but its first element.
      - api: &conditions ["~.{where,rewhere,not,having,find_by,find_by!,delete_by,destroy_by,delete_all,update_all,exclude}(0.<text>|0.0)"]
        unless: {0: '.*\.(permit|permit!|slice|to_h|to_unsafe_h|merge|symbolize_keys|declared)'}
      - api: *conditions
        when: {0: '.*[ =].*'}
      - ~.update_all(1.<text>)
      - ~.{order,reorder,group,joins,lock,reselect,pluck,calculate}(0.<text>)
      - ~.{all,select,where,unscoped,distinct}.from(0.<text>)
      - ActiveRecord.Base.**.{select,sum,average,maximum,minimum}(0.<text>)
      - ActiveRecord.Base.{find,all,first,count}(conditions.<text>|conditions.0|order)
      - ~.{find_by_sql,count_by_sql,sanitize_sql_array,sanitize_sql}(0.<text>|0.0)
      - Arel.sql(0)
      - Arel.Nodes.SqlLiteral(0)
    bad:
      - 'Order.where("state = ''#{params[:state]}''")'
      - Order.order(params[:sort])
    good:
      - Order.where("state = ?", params[:state])
      - "Order.where(state: params[:state])"
      - Order.where(["state = ?", params[:state]])

  - id: ruby.sql.drivers
    family: sql
    sinks:
      - Connection.{execute,query,exec,run,prepare,fetch,exec_params,async_exec,execute_batch,get_first_row,get_first_value}(0.<text>)
      - ~.{exec_query,exec_update,exec_delete,exec_insert,select_all,select_one,select_value,select_values,select_rows}(0.<text>)
      - api: ["?.**.execute(0.<text>)"]
        when: {0: '\s*(select|insert|update|delete|with|drop|create|alter)\s.*'}
      - Sequel.lit(0)
      - ~.with_sql(0)
    bad:
      - 'ActiveRecord::Base.connection.execute("DELETE FROM orders WHERE id = #{params[:id]}")'
    good:
      - 'PG.connect.exec_params("DELETE FROM orders WHERE id = $1", [params[:id]])'

  - id: ruby.sql.mongodb
    family: sql
    cwe: 943
    sinks:
      - api: ["~.{where,find}(0.$where)"]
        when: {0.$where: '.*this\..*'}
      - ~.for_js(0)
    bad:
      - 'Order.where("$where" => "this.id == #{params[:id]}")'
    good:
      - Order.where("id" => params[:id].to_s)

  - id: ruby.ldap.filter
    family: ldap
    sinks:
      - Net.LDAP.Filter.{construct,from_rfc2254,from_rfc4515}(0)
      - Net.LDAP.Filter.eq(1)
      - Net.LDAP.**.{search,bind_as}(filter.<text>|base)
    bad:
      - 'Net::LDAP.new.search(filter: "(uid=#{params[:user]})")'
    good:
      - 'Net::LDAP.new.search(filter: Net::LDAP::Filter.equals("uid", params[:user]))'
