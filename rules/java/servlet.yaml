language: java

meanings:
  number:
    - java.lang.{Number,Integer,Long,Enum}
  append:
    - ~.{append,add}(this, last)

sources:
  - api:
      - "{javax,jakarta}.servlet.http.HttpServletRequest.{getParameter,getHeader}"

rules:
  - id: java.sql.jdbc
    family: sql
    sinks:
      - java.sql.**.{executeQuery,executeUpdate,execute,prepareStatement}
